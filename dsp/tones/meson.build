engine_sources += files(
  'dtmf_detector.c', 'hum_canceller.c', 'hum_detector.c', 'hum_tracker.c', 'line_spectrum.c',
)
