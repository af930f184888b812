/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A table with a row per measure and a column per setting of the network, stored as TSV. */
#pragma once

constexpr int SETTING_COUNT = 3;
constexpr int MAX_ROW_COUNT = 200;

typedef struct {
  const char *name;
  const char *variant; /* for make_variant_run */
} Setting;

extern const Setting settings[SETTING_COUNT];

typedef struct {
  char name[80];
  double values[SETTING_COUNT];
} Row;

typedef struct {
  Row rows[MAX_ROW_COUNT];
  int row_count;
} Table;

/* The new row's values are 0. */
Row *append_row (Table *table, const char *name);

/* Returns null if there is no row with this name. */
const Row *find_row (const Table *table, const char *name);

/* These return false if the file cannot be accessed, or has a line that is not a row. */
bool read_table (Table *table, const char *path);
bool write_table (const Table *table, const char *path);
