/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Calls from several threads. `./dev sanitize` also runs this group under ThreadSanitizer. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"

constexpr int THREAD_COUNT = 6;
constexpr int RATE_COUNT = 12;

typedef struct {
  Audio input, outputs[RATE_COUNT];
  int index;
  int foreign_error_count; /* the number of messages that another thread overwrote */
} CreatorThread;

/* Each rate has another FFT size, so the threads run FFTW's planner at the same time. */
static int
get_rate (int rate_index)
{
  return 8000 + 2000 * rate_index;
}

static void *
create_enhancers (void *data)
{
  CreatorThread *self = data;
  char invalid_option[32];
  (void)snprintf (invalid_option, sizeof invalid_option, "thread-%d=1", self->index);
  for (int i = 0; i < RATE_COUNT; i++) {
    const int rate_index = (i + self->index) % RATE_COUNT;
    const char *error;
    specenhance_create (RATE, 1, invalid_option, &error);
    SpecEnhance *enhancer = create_enhancer (get_rate (rate_index), 1, "preset=light");
    specenhance_process (enhancer, self->input.samples, self->outputs[rate_index].samples,
                         self->input.length);
    specenhance_destroy (enhancer);
    sched_yield ();
    const char *name = strstr (error, "thread-");
    self->foreign_error_count += !name || strncmp (name, invalid_option, strlen ("thread-0")) != 0;
  }
  return nullptr;
}

static void
concurrent_creation_gives_the_audio_and_errors_of_a_single_thread ()
{
  Audio input = make_white_noise (RATE, 0.15, -30, 1);
  CreatorThread creators[THREAD_COUNT];
  pthread_t threads[THREAD_COUNT];
  for (int t = 0; t < THREAD_COUNT; t++) {
    creators[t] = (CreatorThread){.input = input, .index = t};
    for (int i = 0; i < RATE_COUNT; i++)
      creators[t].outputs[i] = copy_audio (input);
  }
  for (int t = 0; t < THREAD_COUNT; t++)
    CHECK (pthread_create (&threads[t], nullptr, create_enhancers, &creators[t]) == 0);
  for (int t = 0; t < THREAD_COUNT; t++) {
    pthread_join (threads[t], nullptr);
    CHECK_BELOW (creators[t].foreign_error_count, 0);
  }
  double max_difference = 0;
  for (int i = 0; i < RATE_COUNT; i++) {
    input.rate = get_rate (i);
    const Audio expected = process_with_options ("preset=light", input);
    for (int t = 0; t < THREAD_COUNT; t++)
      max_difference =
          max_or_nan (max_difference, measure_max_difference (creators[t].outputs[i], expected));
  }
  CHECK_BELOW (max_difference, 0);
}

typedef struct {
  SpecEnhance *enhancer;
  const char *name, *values[2];
  atomic_int value_index; /* negative to stop the thread */
  atomic_int applied_index;
} ControlThread;

/* The accesses are relaxed, so that they do not hide a data race from ThreadSanitizer. */
static void *
set_option_repeatedly (void *data)
{
  ControlThread *self = data;
  for (int index; (index = atomic_load_explicit (&self->value_index, memory_order_relaxed)) >= 0;) {
    specenhance_set_option (self->enhancer, self->name, self->values[index], nullptr);
    specenhance_get_speech_probability (self->enhancer);
    atomic_store_explicit (&self->applied_index, index, memory_order_relaxed);
    sched_yield ();
  }
  return nullptr;
}

/* The frozen noise estimate is above the tone, so the two values alternate between no attenuation
 * and the maximum. */
static void
check_changes_from_another_thread (const char *name, const char *first, const char *second)
{
  set_check_context ("%s", name);
  const int block_size = 1607;
  const Audio input = make_tone (RATE, 1.5, -20, 190), output = copy_audio (input);
  SpecEnhance *enhancer = create_enhancer (
      RATE, 1, "noise-profile=<0,0,0,0,0,0,0,0,0,0,0,0> freeze-noise=true reduction=40");
  ControlThread control = {enhancer, name, {first, second}};
  pthread_t thread;
  CHECK (pthread_create (&thread, nullptr, set_option_repeatedly, &control) == 0);
  double min_level_db = INFINITY, max_level_db = -INFINITY;
  for (int i = 0; i < input.length / block_size; i++) {
    atomic_store_explicit (&control.value_index, i % 2, memory_order_relaxed);
    while (atomic_load_explicit (&control.applied_index, memory_order_relaxed) != i % 2)
      sched_yield ();
    float *block = output.samples + i * block_size;
    specenhance_process (enhancer, block, block, block_size);
    const double level_db = measure_level_db ((Audio){block + block_size - 400, 400, RATE});
    min_level_db = fmin (min_level_db, level_db);
    max_level_db = fmax (max_level_db, level_db);
  }
  control.value_index = -1;
  pthread_join (thread, nullptr);
  specenhance_destroy (enhancer);
  CHECK_ABOVE (max_level_db - min_level_db, 30);
  CHECK_BELOW (measure_click_peak (slice_audio (output, 0.1, 1.4)) / measure_click_peak (input),
               1.5);
}

static void
reduction_and_bypass_change_from_another_thread_without_a_click ()
{
  check_changes_from_another_thread ("reduction", "40", "0");
  check_changes_from_another_thread ("bypass", "false", "true");
}

void
run_thread_tests (const char *argument)
{
  RUN_TEST (concurrent_creation_gives_the_audio_and_errors_of_a_single_thread);
  RUN_TEST (reduction_and_bypass_change_from_another_thread_without_a_click);
}
