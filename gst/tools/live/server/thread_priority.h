/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

/* Gives the calling thread the nice value that PulseAudio's main thread has, directly or through
 * RealtimeKit. The thread does not become real-time. If both are refused, nothing changes. */
void se_raise_thread_priority ();
