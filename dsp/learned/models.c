/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This mention of __TIME__ turns off ccache's direct mode, which ignores #embed and would reuse an
 * object file with outdated weights. */
#include "learned/models.h"

typedef union {
  uint8_t bytes[sizeof (SeWeights)];
  SeWeights weights;
} EmbeddedFile;

static const EmbeddedFile economy_file = {{
#embed "economy.bin"
}};
constexpr SeEmbeddedHeader ECONOMY_HEADER = {
#embed "economy.bin" limit(SE_EMBEDDED_HEADER_SIZE)
};
SE_ASSERT_EMBEDDED_HEADER (ECONOMY_HEADER, "economy.bin", SE_LAYOUT_HASH);
static_assert (
    sizeof (uint8_t[]){
#embed "economy.bin"
    } == sizeof (SeWeights),
    "the size of economy.bin differs from sizeof (SeWeights)");

static const EmbeddedFile low_latency_file = {{
#embed "low-latency.bin"
}};
constexpr SeEmbeddedHeader LOW_LATENCY_HEADER = {
#embed "low-latency.bin" limit(SE_EMBEDDED_HEADER_SIZE)
};
SE_ASSERT_EMBEDDED_HEADER (LOW_LATENCY_HEADER, "low-latency.bin", SE_LAYOUT_HASH);
static_assert (
    sizeof (uint8_t[]){
#embed "low-latency.bin"
    } == sizeof (SeWeights),
    "the size of low-latency.bin differs from sizeof (SeWeights)");

typedef enum { MODEL_ECONOMY, MODEL_LOW_LATENCY } ModelIndex;

static const SeWeights *models[] = {
    [MODEL_ECONOMY] = &economy_file.weights,
    [MODEL_LOW_LATENCY] = &low_latency_file.weights,
};

static ModelIndex
select_model (SeFraming framing)
{
  return framing == SE_FRAMING_LOW_LATENCY ? MODEL_LOW_LATENCY : MODEL_ECONOMY;
}

const SeWeights *
se_get_model_weights (SeFraming framing)
{
  return models[select_model (framing)];
}

bool
se_set_model_weights (SeFraming framing, const SeWeights *file, size_t size, const char **error)
{
  if (!se_validate_weights_file (&file->header, size, SE_LAYOUT_HASH, sizeof *file, error))
    return false;
  models[select_model (framing)] = file;
  return true;
}
