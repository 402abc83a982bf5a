/* For an owner that has to account for memory. */
#pragma once
#include "sgbl/mcmc.h"

size_t sgbl_sampler_bytes(const sgbl_sampler *sampler); /* without the model's workspace */
