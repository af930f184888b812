/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Error messages in a thread-local buffer, so that the caller frees nothing. */
#pragma once

/* Formats a message and stores it in `*error`, unless `error` is null. Returns false. */
[[gnu::format (printf, 2, 3)]] bool se_format_error (const char **error, const char *format, ...);

/* Appends to the message of the last se_format_error call. Returns false. */
[[gnu::format (printf, 2, 3)]] bool se_append_error (const char **error, const char *format, ...);
