/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "library/options.h"

#include <stdlib.h>
#include <string.h>

#include "library/error.h"

/* Copies the value at the start of `text` to `value`, without its quotes and backslashes. An
 * unquoted value ends at whitespace or, if it is an array, after its '>'. Returns the end of the
 * value in `text`, or null if the closing quote is missing. */
static const char *
copy_value (const char *text, char *value)
{
  const char quote[] = {*text, '\0'};
  const bool is_quoted = *text == '"' || *text == '\'';
  const char *terminators = is_quoted ? quote : *text == '<' ? ">" : SE_WHITESPACE;
  for (text += is_quoted; *text && !strchr (terminators, *text); text++) {
    text += *text == '\\' && text[1];
    *value++ = *text;
  }
  if (*text == '>')
    *value++ = *text++;
  *value = '\0';
  return !is_quoted ? text : *text ? text + 1 : nullptr;
}

/* Reads the NAME=VALUE pair at `*text` into `assignment`, and advances `*text` to the next pair.
 * `buffer` receives both strings, and must be as large as `*text`. */
static bool
read_assignment (const char **text, char *buffer, SeAssignment *assignment, const char **error)
{
  const size_t name_length = strcspn (*text, "=" SE_WHITESPACE);
  char *name = memcpy (buffer, *text, name_length), *value = name + name_length + 1;
  name[name_length] = '\0';
  *assignment = (SeAssignment){name, value};
  const char *separator = se_skip_whitespace (*text + name_length);
  if (*separator != '=')
    return se_format_error (error, "Options have the form NAME=VALUE, not \"%.100s\".", name);
  const char *end = copy_value (se_skip_whitespace (separator + 1), value);
  if (!end)
    return se_format_error (error, "The value \"%.100s\" of %.100s has no closing quote.", value,
                            name);
  *text = se_skip_whitespace (end);
  return true;
}

bool
se_is_preset_option (const char *name)
{
  return strcmp (name + (name[0] == '@'), "preset") == 0;
}

static bool
apply_assignment (SeAssignment assignment, SeSettings *settings, SeProfile *profile,
                  const char **error)
{
  const SeSettingSpec *spec = se_find_setting (assignment.name, error);
  if (!spec)
    return false;
  return spec->type == SE_VALUE_ARRAY ? se_parse_profile (assignment.value, profile, error)
                                      : se_parse_value (spec, assignment.value, settings, error);
}

static bool
set_unknown_preset_error (const char *name, const char **error)
{
  se_format_error (error, "preset takes one of ");
  for (const SePreset *preset = se_built_in_presets; preset->name; preset++)
    se_append_error (error, "%s, ", preset->name);
  return se_append_error (error, "not \"%.100s\".", name);
}

/* Applies the preset of the last assignment to `option_name` in `text`, if there is one. */
static bool
apply_preset (const char *text, const char *option_name, char *buffer, SeSettings *settings,
              SeProfile *profile, const char **error)
{
  const SePreset *preset = nullptr;
  for (SeAssignment assignment; *text;) {
    if (!read_assignment (&text, buffer, &assignment, error))
      return false;
    if (strcmp (assignment.name, option_name) != 0)
      continue;
    preset = se_find_built_in_preset (assignment.value);
    if (!preset)
      return set_unknown_preset_error (assignment.value, error);
  }
  for (int i = 0; preset && preset->assignments[i].name; i++)
    if (!apply_assignment (preset->assignments[i], settings, profile, error))
      return false;
  return true;
}

static bool
apply_settings (const char *text, char *buffer, SeSettings *settings, SeProfile *profile,
                const char **error)
{
  for (SeAssignment assignment; *text;) {
    if (!read_assignment (&text, buffer, &assignment, error))
      return false;
    if (!se_is_preset_option (assignment.name) &&
        !apply_assignment (assignment, settings, profile, error))
      return false;
  }
  return true;
}

bool
se_parse_options (const char *text, SeSettings *settings, SeProfile *profile, const char **error)
{
  text = se_skip_whitespace (text);
  char *buffer = malloc (strlen (text) + 1);
  if (!buffer)
    return se_format_error (error, "There is not enough memory for the options.");
  const bool is_valid = apply_preset (text, "preset", buffer, settings, profile, error) &&
                        apply_settings (text, buffer, settings, profile, error) &&
                        apply_preset (text, "@preset", buffer, settings, profile, error);
  free (buffer);
  settings->config.has_user_noise_estimate = settings->freeze_noise || profile->entry_count > 0;
  return is_valid;
}
