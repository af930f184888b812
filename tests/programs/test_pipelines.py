# SPDX-License-Identifier: LGPL-2.1-or-later
"""The element among real decoders, players, mixers and network elements."""

import itertools
import os
import unittest

from support import (
    COLLECTING_SINK,
    NOISE,
    STATISTICAL,
    TO_FLOAT,
    VIDEO,
    Gst,
    GstAudio,
    Pipeline,
    TemporaryDirectoryTestCase,
    decode_with_gstreamer,
    make_uri,
    measure_level_db,
    measure_steady_attenuation_db,
    run_shell,
    write_pipeline_output,
)

REDUCTION_DB = 20


class Pipelines(TemporaryDirectoryTestCase):
    def assert_denoises(self, path, is_low_bit_rate=False):
        """Expects REDUCTION_DB within 3 dB. Spectral holes from a low bit rate slow convergence,
        so those files are measured later, against 15 dB."""
        dry, wet = decode_with_gstreamer(path), decode_with_gstreamer(path, STATISTICAL)
        self.assertEqual(len(wet), len(dry))
        start = len(dry) // (2 if is_low_bit_rate else 6)
        attenuation = measure_level_db(dry[start:]) - measure_level_db(wet[start:])
        self.assertGreater(attenuation, 15 if is_low_bit_rate else REDUCTION_DB - 3)

    def test_decoded_files(self):
        formats = ["U8", "S16LE", "S24LE", "S32LE", "F32LE", "F64LE"]
        encoders = [f"audio/x-raw,format={name} ! wavenc" for name in formats]
        encoders += [
            "flacenc",
            "lamemp3enc target=bitrate bitrate=128",
            "audioresample ! opusenc ! oggmux",
        ]
        for encoder in encoders:
            with self.subTest(encoder):
                write_pipeline_output("in", f"{NOISE} num-buffers=130 ! audioconvert ! {encoder}")
                self.assert_denoises("in")

    def test_low_bit_rate_codecs(self):
        codecs = [
            (16000, "-b:a 16k in.mp3"),
            (44100, "-b:a 32k in.mp3"),
            (16000, "-b:a 16k in.m4a"),
            (44100, "-b:a 32k in.m4a"),
        ]
        for (rate, output), colour in itertools.product(codecs, ["white", "pink"]):
            with self.subTest(f"{colour} noise at {rate} Hz, {output}"):
                noise = f"anoisesrc=color={colour}:r={rate}:a=0.1:d=6:seed=1"
                self.assertEqual(run_shell(f"ffmpeg -y -f lavfi -i {noise} {output}").returncode, 0)
                self.assert_denoises(output.split()[-1], is_low_bit_rate=True)

    def test_surround_sound(self):
        write_pipeline_output(
            "in",
            f"{NOISE} num-buffers=130 ! audio/x-raw,channels=6,channel-mask=(bitmask)0x3f ! wavenc",
        )
        dry, wet = decode_with_gstreamer("in"), decode_with_gstreamer("in", STATISTICAL)
        self.assertEqual(wet[3::6], dry[3::6])
        for channel in (0, 1, 2, 4, 5):
            self.assertGreater(measure_steady_attenuation_db(dry[channel::6], wet[channel::6]), 17)

    def test_the_audio_track_of_a_video(self):
        Pipeline(VIDEO).run()
        self.assert_denoises("video.mkv")

    def test_playbin_seeks(self):
        def play_from(seconds, element):
            player = Pipeline(f'playbin uri={make_uri("noisy.flac")} audio-filter="{element}"')
            sink = Gst.parse_bin_from_description(f"{TO_FLOAT} ! {COLLECTING_SINK}", True)
            player.pipeline.set_property("audio-sink", sink)
            player.collect_from(sink.get_by_name("out"))
            player.pipeline.set_state(Gst.State.PAUSED)
            for position in (8, 1, seconds):
                player.pipeline.get_state(10 * Gst.SECOND)
                flags = Gst.SeekFlags.FLUSH | Gst.SeekFlags.ACCURATE
                self.assertTrue(
                    player.pipeline.seek_simple(Gst.Format.TIME, flags, position * Gst.SECOND)
                )
            return player.run()

        dry, wet = play_from(6, "identity"), play_from(6, STATISTICAL)
        self.assertEqual(len(wet), len(decode_with_gstreamer("noisy.flac")) - 6 * 16000)
        self.assertLess(measure_level_db(wet[-1600:]), measure_level_db(dry[-1600:]) - 12)

    def test_wet_cancels_dry(self):
        difference = Pipeline(
            f"filesrc location=noisy.flac ! decodebin ! {TO_FLOAT} ! tee name=split"
            " ! queue ! specenhance reduction=0 lookahead=2"
            f" ! audiomixer name=mix ! {TO_FLOAT} ! {COLLECTING_SINK}"
            " split. ! queue ! audioamplify amplification=-1 ! mix."
        ).run()
        self.assertEqual(len(difference), len(decode_with_gstreamer("noisy.flac")))
        self.assertLess(measure_level_db(difference), -100)

    def test_live_buffers_arrive_before_their_render_time(self):
        # The pipeline's latency is exact, so this checks timestamps and is independent of CPU load.
        live = Pipeline(
            f"{NOISE} is-live=true samplesperbuffer=100 num-buffers=240 name=source"
            " ! audio/x-raw,rate=16000 ! specenhance lookahead=3"
            f" ! {TO_FLOAT} ! {COLLECTING_SINK} sync=true"
        )
        sink, capture_end, margins = live.pipeline.get_by_name("out"), [0], []

        def on_capture(pad, info):
            capture_end[0] = info.get_buffer().pts + info.get_buffer().duration
            return Gst.PadProbeReturn.OK

        def on_render(sink, buffer, pad):
            margins.append(buffer.pts + sink.get_latency() - capture_end[0])

        source = live.pipeline.get_by_name("source")
        source.get_static_pad("src").add_probe(Gst.PadProbeType.BUFFER, on_capture)
        sink.connect("handoff", on_render)
        self.assertEqual(len(live.run()), 24000)
        self.assertGreaterEqual(min(margins[1:]), 0)

    def test_after_an_echo_canceller(self):
        def run_after_canceller(name, element):
            live = "samplesperbuffer=480 num-buffers=200 is-live=true ! audio/x-raw,rate=48000"
            return Pipeline(
                f"audiotestsrc wave=silence {live} ! webrtcechoprobe name=probe_{name}"
                f" ! fakesink sync=true {NOISE} {live}"
                f" ! webrtcdsp probe=probe_{name} noise-suppression=false gain-control=false"
                f" ! audioconvert ! {element} ! {TO_FLOAT} ! {COLLECTING_SINK}"
            ).run()

        dry, wet = run_after_canceller("dry", "identity"), run_after_canceller("wet", STATISTICAL)
        self.assertEqual(len(wet), len(dry))
        self.assertGreater(measure_steady_attenuation_db(dry, wet), 17)

    def test_opus_over_lossy_rtp_carries_the_voice_flag(self):
        extension = 'extmap-1=(string)<"",urn:ietf:params:rtp-hdrext:ssrc-audio-level,"vad=on">'
        caps = "application/x-rtp,media=audio,clock-rate=48000,encoding-name=OPUS,payload=96,"
        caps += extension
        receiver = Pipeline(
            f"udpsrc name=socket address=127.0.0.1 port=0 ! {caps} ! rtpjitterbuffer do-lost=true"
            f" ! rtpopusdepay name=depay ! opusdec plc=true"
            f" ! {STATISTICAL} ! {TO_FLOAT} ! {COLLECTING_SINK}"
        )
        flags = []

        def on_packet(pad, info):
            buffer = info.get_buffer()
            flags.append(GstAudio.buffer_get_audio_level_meta(buffer).voice_activity)
            return Gst.PadProbeReturn.OK

        depay = receiver.pipeline.get_by_name("depay")
        depay.get_static_pad("src").add_probe(Gst.PadProbeType.BUFFER, on_packet)
        receiver.pipeline.set_state(Gst.State.PLAYING)
        socket = receiver.pipeline.get_by_name("socket")
        Pipeline(
            "filesrc location=noisy.flac ! decodebin"
            f" ! {STATISTICAL} audio-level-meta=true speech-hold=0"
            f" ! opusenc ! rtpopuspay ! {caps} ! identity drop-probability=0.05"
            f" ! udpsink host=127.0.0.1 port={socket.get_property('port')}"
        ).run()
        receiver.pipeline.send_event(Gst.Event.new_eos())
        samples = receiver.run()
        self.assertTrue(400 < len(flags) < 500, len(flags))
        self.assertTrue(0.5 < sum(flags) / len(flags) < 0.95)
        self.assertFalse(any(flags[:5]))
        self.assertAlmostEqual(measure_level_db(samples), -26, delta=3)

    def test_only_the_entry_points_are_exported(self):
        symbols = run_shell(
            f"nm -D --defined-only --format=just-symbols {os.environ['PLUGIN']}"
        ).stdout.split()
        self.assertEqual(
            symbols, ["gst_plugin_specenhance_get_desc", "gst_plugin_specenhance_register"]
        )


if __name__ == "__main__":
    unittest.main()
