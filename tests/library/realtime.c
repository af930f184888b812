/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Processing makes no allocation, lock or system call, and a failed allocation is an error. Each
 * check runs in a child process, which a seccomp filter kills at its first system call. */
#define _GNU_SOURCE
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"
#include "interposers.h"
#ifdef LADSPA_PLUGIN_PATH
#include "ladspa_host.h"
#endif

/* The results of run_in_child. Except for the last two, they are exit statuses. */
enum { NO_VIOLATION, ALLOCATED, LOCKED, NO_SECCOMP, CREATED, FAILED, SYSTEM_CALL, CRASHED };

static Audio input, output;

static int
run_in_child (int (*function) (void *), void *data)
{
  const pid_t child = fork ();
  if (child == 0)
    _exit (function (data));
  int status = 0;
  if (child < 0 || waitpid (child, &status, 0) != child)
    return CRASHED;
  return WIFEXITED (status)            ? WEXITSTATUS (status)
         : WTERMSIG (status) == SIGSYS ? SYSTEM_CALL
                                       : CRASHED;
}

/* Allows only exit_group. */
static bool
forbid_system_calls ()
{
  struct sock_filter instructions[] = {
      BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
      BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
  };
  const struct sock_fprog program = {ARRAY_LENGTH (instructions), instructions};
  /* PR_SET_DUMPABLE prevents a core dump when the filter kills the process. */
  return prctl (PR_SET_DUMPABLE, 0L) == 0 && prctl (PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
         prctl (PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) == 0;
}

typedef struct {
  void (*function) (void *);
  void *data;
} Workload;

static int
run_restricted (void *data)
{
  const Workload *workload = data;
  if (!forbid_system_calls ())
    return NO_SECCOMP;
  interposers.allocator_call_count = interposers.lock_call_count = 0;
  workload->function (workload->data);
  return interposers.lock_call_count > 0        ? LOCKED
         : interposers.allocator_call_count > 0 ? ALLOCATED
                                                : NO_VIOLATION;
}

static int
find_violation (void (*function) (void *), void *data)
{
  return run_in_child (run_restricted, &(Workload){function, data});
}

static void
destroy_enhancer (void *enhancer)
{
  specenhance_destroy (enhancer);
}

static void
lock_mutex (void *mutex)
{
  pthread_mutex_lock (mutex);
}

static void
make_system_call (void *data)
{
  syscall (SYS_getppid);
}

static void
each_kind_of_violation_is_detected ()
{
  /* A later block keeps `free` from returning memory to the system, which is a system call. */
  SpecEnhance *enhancer = create_enhancer (8000, 1, "preset=light");
  SpecEnhance *later_enhancer = create_enhancer (8000, 1, "preset=light");
  CHECK_NEAR (find_violation (destroy_enhancer, enhancer), ALLOCATED, 0);
  CHECK_NEAR (find_violation (lock_mutex, &(pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER), LOCKED, 0);
  CHECK_NEAR (find_violation (make_system_call, nullptr), SYSTEM_CALL, 0);
  specenhance_destroy (enhancer);
  specenhance_destroy (later_enhancer);
}

static void
ignore_speech (void *user_data, int is_speech, double seconds)
{
}

/* Calls every function that is allowed on a real-time thread, on a stereo enhancer. */
static void
call_realtime_functions (void *enhancer)
{
  specenhance_set_speech_callback (enhancer, ignore_speech, nullptr);
  specenhance_process (enhancer, input.samples, output.samples, input.length / 2);
  specenhance_set_option (enhancer, "reduction", "12.5", nullptr);
  specenhance_set_option (enhancer, "bypass", "true", nullptr);
  specenhance_process (enhancer, input.samples, output.samples, 2001);
  specenhance_set_reduction (enhancer, 3);
  specenhance_get_speech_probability (enhancer);
  specenhance_get_latency (enhancer);
  specenhance_get_warning (enhancer, 0);
  specenhance_drain (enhancer, output.samples);
  specenhance_reset (enhancer);
}

static void
check_no_violation (int sample_rate, const char *options)
{
  set_check_context ("%d Hz, %s", sample_rate, options);
  SpecEnhance *enhancer = create_enhancer (sample_rate, 2, options);
  CHECK_NEAR (find_violation (call_realtime_functions, enhancer), NO_VIOLATION, 0);
  specenhance_destroy (enhancer);
}

static void
processing_has_no_violation_with_any_estimator ()
{
  static const char *const options[] = {
      "",
      "preset=call",
      "preset=recording",
      "preset=light noise-profile=<-60,-60>",
      "preset=textbook",
      "snr-estimator=recursive lookahead=2 gain-estimator=mmse-gamma noise-estimator=mcra",
      "gain-estimator=mmse-laplace noise-estimator=minimum-statistics",
      "gain-estimator=stsa noise-estimator=spp",
      "gain-estimator=subspace noise-estimator=eigen",
  };
  input = make_noisy_speech (RATE, 2.5);
  input.samples[input.length - 2000] = NAN;
  output = copy_audio (input);
  for (int i = 0; i < ARRAY_LENGTH (options); i++)
    check_no_violation (RATE, options[i]);
}

/* Some FFTW algorithms allocate a buffer in each transform, so every FFT size is checked. Adjacent
 * sizes differ by at least 1.25%. */
static void
processing_has_no_violation_at_any_rate ()
{
  input = make_white_noise (RATE, 1.6, -30, 1);
  output = copy_audio (input);
  int previous_latency = 0;
  for (int rate = 8000; rate <= 192000; rate += rate / 200) {
    SpecEnhance *enhancer = create_enhancer (rate, 1, "preset=light");
    if (specenhance_get_latency (enhancer) != previous_latency)
      check_no_violation (rate, "preset=light");
    previous_latency = specenhance_get_latency (enhancer);
    specenhance_destroy (enhancer);
  }
}

#ifdef LADSPA_PLUGIN_PATH
static void
run_every_preset (void *data)
{
  LadspaHost *host = data;
  float *channels[] = {input.samples, output.samples};
  for (int preset = 0; preset <= 5; preset++) {
    host->preset = (float)preset;
    host->reduction = (float)(10 * preset);
    host->bypass = (float)(preset % 2);
    run_ladspa_host (host, channels, channels, 0, input.length);
  }
}

static void
the_ladspa_plugin_has_no_violation_when_its_controls_change ()
{
  for (int channel_count = 1; channel_count <= 2; channel_count++) {
    input = make_white_noise (48000, 0.45, -30, 1);
    output = copy_audio (input);
    LadspaHost host;
    open_ladspa_host (&host, input.rate, channel_count);
    CHECK_NEAR (find_violation (run_every_preset, &host), NO_VIOLATION, 0);
    close_ladspa_host (&host);
  }
}
#endif

/* Returns CREATED, FAILED if the error is about memory, or CRASHED for any other result. */
static int
try_create (void *sample_rate)
{
  const char *error = "";
  SpecEnhance *enhancer =
      specenhance_create (*(const int *)sample_rate, 2, "noise-profile=<-60>", &error);
  specenhance_destroy (enhancer);
  return enhancer ? CREATED : strstr (error, "not enough memory") ? FAILED : CRASHED;
}

static void
each_failed_allocation_is_an_error_and_leaks_nothing ()
{
  int sample_rate = 8000, result = try_create (&sample_rate), failure_count = 0;
  CHECK_NEAR (result, CREATED, 0);
  const int64_t initial_bytes = interposers.allocated_bytes,
                initial_count = interposers.allocator_call_count;
  try_create (&sample_rate);
  const int64_t call_count = interposers.allocator_call_count - initial_count;
  for (int64_t i = 0; i < call_count && result != CRASHED; i++) {
    interposers.failing_call_index = interposers.allocator_call_count + i;
    result = try_create (&sample_rate);
    failure_count += result == FAILED;
  }
  interposers.failing_call_index = -1;
  CHECK_NEAR (result, CREATED, 0);
  CHECK_ABOVE (failure_count, 50);
  CHECK_NEAR ((double)(interposers.allocated_bytes - initial_bytes), 0, 0);
}

/* This test runs first, so that each child process has to create FFTW's planner and plans. */
static void
a_memory_limit_during_the_first_creation_is_an_error ()
{
  int sample_rate = 192000, result = FAILED, failure_count = -1;
  for (int64_t limit = 0; result == FAILED; limit += 50'000, failure_count++) {
    interposers.max_allocated_bytes = interposers.allocated_bytes + limit;
    result = run_in_child (try_create, &sample_rate);
  }
  interposers.max_allocated_bytes = INT64_MAX;
  CHECK_NEAR (result, CREATED, 0);
  CHECK_ABOVE (failure_count, 5);
}

int
main ()
{
  /* GLib aborts if an allocation of gstreamer-fft fails. */
  if (WITH_FFTW) {
    RUN_TEST (a_memory_limit_during_the_first_creation_is_an_error);
    RUN_TEST (each_failed_allocation_is_an_error_and_leaks_nothing);
  }
  RUN_TEST (each_kind_of_violation_is_detected);
  RUN_TEST (processing_has_no_violation_with_any_estimator);
  RUN_TEST (processing_has_no_violation_at_any_rate);
#ifdef LADSPA_PLUGIN_PATH
  RUN_TEST (the_ladspa_plugin_has_no_violation_when_its_controls_change);
#endif
  return finish_tests ();
}
