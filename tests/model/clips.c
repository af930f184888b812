/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Builds clips, and runs the enhancer on them. */
#include <string.h>

#include "scenario.h"

Clip
make_speech_clip (double lead_in, Audio speech, double tail, SoundGenerator *generate_noise,
                  double snr_db)
{
  const double end = lead_in + get_duration (speech);
  const Audio noise =
      normalize_level (generate_noise (end + tail), measure_level_db (speech) - snr_db);
  return (Clip){
      .input = mix_audio (noise, speech, lead_in),
      .clean = mix_audio (make_silence (RATE, end + tail), speech, lead_in),
      .speech = {lead_in, end},
      .noise = {end + 0.5, end + tail},
  };
}

Clip
make_noise_clip (Audio noise, double start, double end)
{
  return (Clip){.input = noise, .noise = {start, end}};
}

Clip
attach_control (Clip clip, Clip control)
{
  clip.control = memcpy (allocate_temporary (1, sizeof control), &control, sizeof control);
  return clip;
}

static Result
enhance_without_control (const Clip *clip, const char *variant)
{
  Run run = make_variant_run (variant);
  run.config.gain = clip->gain;
  if (clip->reduction > 0)
    run.controls.reduction = clip->reduction;
  run.has_channel_positions = true;
  run.preroll = clip->preroll;
  run.preroll_count = clip->preroll_count;

  Audio inputs[1 + MAX_OTHER_CHANNEL_COUNT] = {clip->input}, outputs[ARRAY_LENGTH (inputs)];
  memcpy (inputs + 1, clip->other_channels, sizeof clip->other_channels);
  enhance_channels (&run, 1 + clip->other_channel_count, inputs, outputs);
  return (Result){clip, run, outputs[0]};
}

Result
enhance_clip (const Clip *clip, const char *variant)
{
  Result result = enhance_without_control (clip, variant);
  if (clip->control) {
    Result *control = allocate_temporary (1, sizeof *control);
    *control = enhance_without_control (clip->control, variant);
    result.control = control;
  }
  return result;
}
