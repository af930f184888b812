/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The specenhance command. docs/command.md is its manual. */
#include "audio/noise_profile.h"
#include "base/atomic_file.h"
#include "base/console.h"
#include "batch.h"
#include "live/microphone.h"
#include "music/features.h"

#include <fcntl.h>
#include <locale.h>

constexpr int EXIT_USAGE = 2;

GST_PLUGIN_STATIC_DECLARE (specenhance);

static sigset_t termination_signals;

/* Opens /dev/null on each closed standard descriptor. Otherwise the next open() would return that
 * descriptor, and messages would be written into a media file. The access mode is the opposite of
 * the stream's, so that I/O on it still fails. */
static void
reopen_closed_stdio ()
{
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl (fd, F_GETFD) < 0)
      open ("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static gpointer
wait_for_signal (gpointer data)
{
  int signal_number;
  sigwait (&termination_signals, &signal_number);
  if (se_microphone_stop ())
    sigwait (&termination_signals, &signal_number);
  se_atomic_file_abort_all ();
  se_show_status (nullptr);
  /* Termination by the signal, unlike an exit status, also stops a shell loop. */
  pthread_sigmask (SIG_UNBLOCK, &termination_signals, nullptr);
  (void)raise (signal_number);
  return nullptr;
}

/* Must run before any other thread starts, because threads inherit the signal mask. */
static void
start_signal_thread ()
{
  static const int signal_numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
  sigemptyset (&termination_signals);
  for (gsize i = 0; i < G_N_ELEMENTS (signal_numbers); i++) {
    struct sigaction inherited;
    sigaction (signal_numbers[i], nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) /* nohup sets SIGHUP to SIG_IGN. */
      sigaddset (&termination_signals, signal_numbers[i]);
  }
  pthread_sigmask (SIG_BLOCK, &termination_signals, nullptr);
  g_thread_unref (g_thread_new ("signals", wait_for_signal, nullptr));
  /* With these ignored, write() fails with EPIPE or EFBIG instead. */
  (void)signal (SIGPIPE, SIG_IGN);
  (void)signal (SIGXFSZ, SIG_IGN);
}

static gboolean
run_command (const SeOptions *options, GError **error)
{
  if (options->version) {
    se_print_info ("specenhance " VERSION);
    return TRUE;
  }
  if (options->list_devices)
    return se_microphone_list_devices (options, error);
  g_auto (GValue) profile = G_VALUE_INIT;
  if (options->noise_from && options->noise_end == 0) {
    se_protect_input (options->noise_from);
    if (!se_read_noise_profile (options->noise_from, &profile, error))
      return FALSE;
  }
  return options->is_live ? se_microphone_run (options, &profile, error)
                          : se_run_batch (options, &profile);
}

static gboolean
initialize_libraries (const SeOptions *options, GError **error)
{
  /* The plugin is linked, and no other is used. */
  g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init (nullptr, nullptr);
  GST_PLUGIN_STATIC_REGISTER (specenhance);
  se_libav_init ();
  se_music_init_thread_safety ();
  return se_options_check_settings (options, error);
}

int
main (int argc, char **argv)
{
  reopen_closed_stdio ();
  (void)setlocale (LC_CTYPE, "");
  g_set_prgname ("specenhance");

  g_auto (GStrv) arguments = g_strdupv (argv);
  g_auto (SeOptions) options = {};
  g_autoptr (GError) error = nullptr;
  if (!se_options_parse (&options, &arguments, &error) ||
      !initialize_libraries (&options, &error)) {
    se_print_error ("%s\nSee specenhance --help.", error->message);
    return EXIT_USAGE;
  }
  start_signal_thread ();
  const gboolean succeeded = run_command (&options, &error);
  if (error)
    se_print_error ("%s", error->message);
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
