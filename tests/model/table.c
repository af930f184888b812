/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const Setting settings[SETTING_COUNT] = {
    {"default", "learned"},
    {"lookahead", "learned-lookahead"},
    {"low-latency", "learned-low-latency"},
};

Row *
append_row (Table *table, const char *name)
{
  if (table->row_count == MAX_ROW_COUNT)
    abort ();
  Row *row = &table->rows[table->row_count++];
  *row = (Row){};
  (void)snprintf (row->name, sizeof row->name, "%s", name);
  return row;
}

const Row *
find_row (const Table *table, const char *name)
{
  for (int i = 0; i < table->row_count; i++)
    if (strcmp (table->rows[i].name, name) == 0)
      return &table->rows[i];
  return nullptr;
}

static bool
parse_row (Table *table, char *line)
{
  char *cursor = strchr (line, '\t');
  if (!cursor)
    return false;
  *cursor++ = '\0';
  Row *row = append_row (table, line);
  for (int s = 0; s < SETTING_COUNT; s++) {
    const char *field = cursor;
    row->values[s] = strtod (field, &cursor);
    if (cursor == field)
      return false;
  }
  return true;
}

bool
read_table (Table *table, const char *path)
{
  FILE *file = fopen (path, "r");
  if (!file)
    return false;
  char line[200];
  bool is_valid = fgets (line, sizeof line, file) != nullptr; /* the header */
  while (is_valid && fgets (line, sizeof line, file))
    is_valid = parse_row (table, line);
  return fclose (file) == 0 && is_valid;
}

bool
write_table (const Table *table, const char *path)
{
  FILE *file = fopen (path, "w");
  if (!file)
    return false;
  (void)fputs ("measure", file);
  for (int s = 0; s < SETTING_COUNT; s++)
    (void)fprintf (file, "\t%s", settings[s].name);
  for (const Row *row = table->rows; row < table->rows + table->row_count; row++) {
    (void)fprintf (file, "\n%s", row->name);
    for (int s = 0; s < SETTING_COUNT; s++)
      (void)fprintf (file, "\t%.2f", row->values[s]);
  }
  (void)fputc ('\n', file);
  const bool has_error = ferror (file);
  return fclose (file) == 0 && !has_error;
}
