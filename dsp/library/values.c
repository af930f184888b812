/* SPDX-License-Identifier: LGPL-2.1-or-later */
#define _GNU_SOURCE
#include "library/values.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "library/error.h"

static locale_t c_locale;

/* Creates `c_locale` when the library is loaded, so that parsing takes no lock. For the "C" locale,
 * glibc and musl return a static object, so the call cannot fail. */
[[gnu::constructor (101)]] static void
create_c_locale ()
{
  c_locale = newlocale (LC_ALL_MASK, "C", (locale_t)0);
}

const char *
se_skip_whitespace (const char *text)
{
  return text + strspn (text, SE_WHITESPACE);
}

static bool
is_same_name (const char *text, const char *name)
{
  for (; *text && (*text == '_' ? '-' : *text) == *name; text++)
    name++;
  return !*text && !*name;
}

const SeSettingSpec *
se_find_setting (const char *name, const char **error)
{
  for (SeSettingId id = 0; id < SE_SETTING_COUNT; id++)
    if (!se_setting_specs[id].is_read_only && is_same_name (name, se_setting_specs[id].name))
      return &se_setting_specs[id];
  se_format_error (error, "There is no option named \"%.100s\". There are preset", name);
  for (SeSettingId id = 0; id < SE_SETTING_COUNT; id++)
    if (!se_setting_specs[id].is_read_only)
      se_append_error (error, ", %s", se_setting_specs[id].name);
  se_append_error (error, ".");
  return nullptr;
}

/* Parses a number from `min` to `max` at the start of `text`. Returns its end, or null. */
static const char *
parse_double_prefix (const char *text, double min, double max, double *value)
{
  char *end;
  *value = strtod_l (text, &end, c_locale);
  return end != text && *value >= min && *value <= max ? end : nullptr;
}

/* Parses a decimal, octal or hexadecimal integer from `min` to `max`. */
static bool
parse_unsigned (const char *text, double min, double max, uint64_t *value)
{
  char *end;
  errno = 0;
  *value = strtoull (text, &end, 0);
  return end != text && !*end && !errno && !strchr (text, '-') && (double)*value >= min &&
         (double)*value <= max;
}

static bool
parse_boolean (const char *text, bool *value)
{
  static const char *const words[][2] = {{"false", "true"}, {"no", "yes"}, {"f", "t"}, {"0", "1"}};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    *value = strcasecmp_l (text, words[i][true], c_locale) == 0;
    if (*value || strcasecmp_l (text, words[i][false], c_locale) == 0)
      return true;
  }
  return false;
}

/* Returns the entry of `values` whose nick is the first `length` characters of `text`, or null. */
static const SeEnumValue *
find_nick (const SeEnumValue *values, const char *text, size_t length)
{
  for (; values->nick; values++)
    if (strncmp (values->nick, text, length) == 0 && !values->nick[length])
      return values;
  return nullptr;
}

/* Parses a nick, a description or a numeric value. */
static bool
parse_enum (const SeEnumValue *values, const char *text, int *value)
{
  uint64_t number;
  const bool is_number = parse_unsigned (text, 0, INFINITY, &number);
  for (; values->nick; values++) {
    *value = values->value;
    if (is_number ? number == (uint64_t)values->value
                  : strcmp (text, values->nick) == 0 || strcmp (text, values->description) == 0)
      return true;
  }
  return false;
}

/* Parses nicks that are joined by '+', or a numeric value. */
static bool
parse_flags (const SeEnumValue *values, const char *text, unsigned *flags)
{
  uint64_t number, mask = 0;
  for (const SeEnumValue *flag = values; flag->nick; flag++)
    mask |= (unsigned)flag->value;
  if (parse_unsigned (text, 0, INFINITY, &number)) {
    *flags = (unsigned)number;
    return (number & ~mask) == 0;
  }
  *flags = 0;
  do {
    const size_t length = strcspn (text, "+");
    const SeEnumValue *flag = find_nick (values, text, length);
    if (!flag)
      return false;
    *flags |= (unsigned)flag->value;
    text += length;
  } while (*text++);
  return true;
}

static bool
parse_field (const SeSettingSpec *spec, const char *text, void *field)
{
  uint64_t number;
  switch (spec->type) {
  case SE_VALUE_BOOLEAN:
    return parse_boolean (text, field);
  case SE_VALUE_INTEGER:
    if (!parse_unsigned (text, spec->min, spec->max, &number))
      return false;
    *(int *)field = (int)number;
    return true;
  case SE_VALUE_DOUBLE: {
    const char *end = parse_double_prefix (text, spec->min, spec->max, field);
    return end && !*end;
  }
  case SE_VALUE_NANOSECONDS:
    return parse_unsigned (text, spec->min, spec->max, field);
  case SE_VALUE_SECONDS:
    if (!parse_unsigned (text, spec->min, spec->max, &number))
      return false;
    *(double *)field = (double)number / (double)SE_NANOSECONDS_PER_SECOND;
    return true;
  case SE_VALUE_ENUM:
    return parse_enum (spec->values, text, field);
  case SE_VALUE_FLAGS:
    return parse_flags (spec->values, text, field);
  case SE_VALUE_ARRAY:
    break;
  }
  return false;
}

static void
append_valid_values (const SeSettingSpec *spec, const char **error)
{
  if (spec->values) {
    const bool is_enum = spec->type == SE_VALUE_ENUM;
    se_append_error (error, "%s %s", is_enum ? "one of" : "any part of", spec->values->nick);
    for (const SeEnumValue *value = spec->values + 1; value->nick; value++)
      se_append_error (error, "%s%s", is_enum ? ", " : "+", value->nick);
  } else if (spec->type == SE_VALUE_BOOLEAN) {
    se_append_error (error, "true or false");
  } else {
    se_append_error (error, "%s",
                     spec->type == SE_VALUE_DOUBLE    ? "a number"
                     : spec->type == SE_VALUE_INTEGER ? "an integer"
                                                      : "an integer number of nanoseconds");
    if (isfinite (spec->max))
      se_append_error (error, " from %.15g to %.15g", spec->min, spec->max);
  }
}

bool
se_parse_value (const SeSettingSpec *spec, const char *text, SeSettings *settings,
                const char **error)
{
  if (parse_field (spec, text, (char *)settings + spec->offset))
    return true;
  se_format_error (error, "%s takes ", spec->name);
  append_valid_values (spec, error);
  return se_append_error (error, ", not \"%.100s\".", text);
}

/* Parses one array entry with an optional type, such as "(double)-60". Returns its end without the
 * whitespace that follows, or null. */
static const char *
parse_profile_entry (const char *text, double *entry)
{
  if (*text == '(' && strchr (text, ')'))
    text = strchr (text, ')') + 1;
  const char *end = parse_double_prefix (text, SE_PROFILE_MIN_DB, SE_PROFILE_MAX_DB, entry);
  return end ? se_skip_whitespace (end) : nullptr;
}

static bool
set_profile_syntax_error (const char *text, const char **error)
{
  return se_format_error (error, "noise-profile takes an array like <-60,-62>, not \"%.100s\".",
                          text);
}

bool
se_parse_profile (const char *text, SeProfile *profile, const char **error)
{
  const char *next = se_skip_whitespace (text);
  if (*next != '<')
    return set_profile_syntax_error (text, error);
  free (profile->entries);
  *profile = (SeProfile){};
  size_t capacity = 1;
  for (const char *character = next; *character; character++)
    capacity += *character == ',';
  profile->entries = calloc (capacity, sizeof (double));
  if (!profile->entries)
    return se_format_error (error, "There is not enough memory for noise-profile.");

  for (next = se_skip_whitespace (next + 1); *next && *next != '>'; profile->entry_count++) {
    const char *end = parse_profile_entry (next, &profile->entries[profile->entry_count]);
    if (!end || !strchr (",>", *end))
      return se_format_error (
          error, "noise-profile takes numbers from %g to %g, and entry %d is \"%.*s\".",
          SE_PROFILE_MIN_DB, SE_PROFILE_MAX_DB, profile->entry_count, (int)strcspn (next, ",>"),
          next);
    next = se_skip_whitespace (end + (*end == ','));
  }
  return (*next && !*se_skip_whitespace (next + 1)) || set_profile_syntax_error (text, error);
}
