/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The names, ranges, defaults and descriptions of the settings, and the built-in presets. These are
 * plain data and do not depend on GLib; properties.c and presets.c expose them through GObject. */
#pragma once

#include "enhancer.h"

constexpr uint64_t SE_NANOSECONDS_PER_SECOND = 1'000'000'000;

/* The value of SeSettings.reduction that selects the estimator's default. */
constexpr double SE_REDUCTION_UNSET = -1.0;

/* The flags of `message-details`: one for the channel arrays, then one for each SeBinQuantity. */
constexpr unsigned SE_DETAIL_CHANNELS = 1u;
#define SE_DETAIL_BINS(quantity) (2u << (quantity))

typedef struct {
  SeConfig config;
  double reduction; /* dB, or SE_REDUCTION_UNSET */
  bool bypass;
  bool residual;
  bool freeze_noise;
  bool post_messages;
  uint64_t interval; /* nanoseconds */
  unsigned message_details;
  bool post_speech_events;
  double speech_threshold;
  uint64_t speech_hold;         /* the VAD hangover, in nanoseconds */
  uint64_t speech_min_duration; /* nanoseconds */
  bool audio_level_meta;
} SeSettings;

extern const SeSettings se_default_settings;

/* Returns `settings->reduction` in dB, or the default reduction of `config` if it is unset. */
double se_settings_get_reduction (const SeSettings *settings, const SeConfig *config);

/* Indices into se_setting_specs. */
typedef enum {
  SE_SETTING_REDUCTION,
  SE_SETTING_GAIN_ESTIMATOR,
  SE_SETTING_SNR_ESTIMATOR,
  SE_SETTING_NOISE_ESTIMATOR,
  SE_SETTING_LOOKAHEAD,
  SE_SETTING_FRAMING,
  SE_SETTING_NOISE_WINDOW,
  SE_SETTING_SNR_SMOOTHING,
  SE_SETTING_MIN_SNR,
  SE_SETTING_PRESENCE_WEIGHTING,
  SE_SETTING_LINK_CHANNELS,
  SE_SETTING_REMOVE_HUM,
  SE_SETTING_KEEP_DTMF,
  SE_SETTING_BYPASS,
  SE_SETTING_RESIDUAL,
  SE_SETTING_FREEZE_NOISE,
  SE_SETTING_NOISE_ESTIMATE,
  SE_SETTING_NOISE_PROFILE,
  SE_SETTING_POST_MESSAGES,
  SE_SETTING_INTERVAL,
  SE_SETTING_MESSAGE_DETAILS,
  SE_SETTING_POST_SPEECH_EVENTS,
  SE_SETTING_SPEECH_THRESHOLD,
  SE_SETTING_SPEECH_HOLD,
  SE_SETTING_SPEECH_MIN_DURATION,
  SE_SETTING_AUDIO_LEVEL_META,
  SE_SETTING_COUNT,
} SeSettingId;

/* Each comment gives the C type of the field in SeSettings. */
typedef enum {
  SE_VALUE_BOOLEAN,     /* bool */
  SE_VALUE_INTEGER,     /* int, never negative */
  SE_VALUE_DOUBLE,      /* double */
  SE_VALUE_NANOSECONDS, /* uint64_t */
  SE_VALUE_SECONDS,     /* double; the public value and its range are in nanoseconds */
  SE_VALUE_ENUM,        /* an enum of the size of int */
  SE_VALUE_FLAGS,       /* unsigned */
  SE_VALUE_ARRAY,       /* no field: the caller stores the array of doubles */
} SeValueType;

/* One value of an enum setting, or one bit of a flags setting. */
typedef struct {
  int value;
  const char *description;
  const char *nick;
} SeEnumValue;

typedef struct {
  const char *name;
  const char *label;
  const char *description;
  size_t offset;             /* of the field in SeSettings */
  double min, max;           /* for numeric types; a `max` of INFINITY is the type's maximum */
  const SeEnumValue *values; /* for enums and flags; terminated by an entry with a null `nick` */
  SeValueType type;
  bool is_controllable; /* may be automated, and is not a field of SeConfig */
  bool is_read_only;
} SeSettingSpec;

extern const SeSettingSpec se_setting_specs[SE_SETTING_COUNT];

/* A setting's name and its value, in gst-launch syntax. */
typedef struct {
  const char *name;
  const char *value;
} SeAssignment;

typedef struct {
  const char *name;
  const char *comment;
  const SeAssignment *assignments; /* terminated by an entry with a null `name` */
} SePreset;

/* Terminated by an entry with a null `name`. */
extern const SePreset se_built_in_presets[];

/* Returns the built-in preset called `name`, or null if there is none. */
const SePreset *se_find_built_in_preset (const char *name);
