# SPDX-License-Identifier: LGPL-2.1-or-later
# The command needs more libraries than the plugin does, and is left out where one is missing.
command_option = get_option('command').disable_auto_if(meson.is_subproject())
command_deps = [specenhance_dep, dsp_dep]
foreach name, version : {
  'libavformat': '>= 59.27', 'libavcodec': '>= 59.37', 'libavutil': '>= 57.28', # FFmpeg 5.1
  'libswresample': '>= 4.7', 'libebur128': [], 'gio-unix-2.0': [], 'gstreamer-fft-1.0': [],
  'cairo': [],
}
  command_deps += dependency(name, version: version, required: command_option, disabler: true,
    include_type: 'system')
endforeach

command_sources = files(
  'main.c', 'options.c', 'settings.c', 'batch.c', 'job.c', 'job_messages.c',
  'base/console.c', 'base/atomic_file.c', 'base/element_runner.c', 'base/libav.c',
  'base/threaded_runner.c',
  'audio/pass_config.c', 'audio/audio_path.c', 'audio/element_chain.c', 'audio/kept_segments.c',
  'audio/loudness.c', 'audio/noise_profile.c',
  'report/track_stats.c', 'report/labels.c', 'report/spectrogram.c', 'report/picture.c',
  'media/formats.c', 'media/reader.c', 'media/decoder.c', 'media/source.c',
  'media/encoder.c', 'media/stream_copy.c', 'media/tags.c', 'media/muxer.c', 'media/verify.c',
  'media/metadata/bytes.c', 'media/metadata/matroska.c', 'media/metadata/mp4.c',
  'media/metadata/wav.c', 'media/metadata/xiph.c',
)
subdir('live')

# The first path holds if the prefix is moved, and the second if bindir is unusual.
plugin_install_dir = get_option('libdir') / 'gstreamer-1.0'
command = executable('specenhance',
  command_sources,
  c_args: ['-D_GNU_SOURCE', '-DVERSION="@0@"'.format(meson.project_version()),
    '-DHAS_NETWORK=@0@'.format(with_learned.to_int())],
  dependencies: command_deps,
  install: true,
  install_rpath: '@0@:@1@'.format('$ORIGIN/..' / plugin_install_dir,
                                  get_option('prefix') / plugin_install_dir),
)
with_command = not is_disabler(command)
if with_command
  install_man('specenhance.1')
endif
