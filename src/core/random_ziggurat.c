/* Normal and exponential draws by the ziggurat of Marsaglia and Tsang. The area under a decreasing
 * density is covered by layers of equal area; nearly every draw lands in the part of its layer that
 * lies wholly under the curve, and costs one random word. Layer, sign and position use separate
 * bits of that word. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "sgbl/random.h"

enum { LAYERS = 256, SIGN_BIT = 8, POSITION_SHIFT = 11 };

/* Layer i spans x from 0 to edge[i], between height[i] and height[i + 1]. Layer 0 is the base: what
 * lies beyond edge[1] in it stands for the tail. */
typedef struct {
    double edge[LAYERS + 1], height[LAYERS + 1];
} ziggurat;

static ziggurat normal, exponential;

static double bell(double x) {
    return exp(-0.5 * x * x);
}

static double inverse_bell(double y) {
    return sqrt(-2 * log(y));
}

static double inverse_decay(double y) {
    return -log(y);
}

static void stack_layers(ziggurat *layers, double (*inverse)(double), double base_height,
                         double tail_area) {
    double tail_start = inverse(base_height);
    double area = tail_start * base_height + tail_area;
    layers->edge[0] = area / base_height;
    layers->edge[1] = tail_start;
    layers->height[1] = base_height;
    for (size_t i = 2; i < LAYERS; i++) {
        layers->height[i] = layers->height[i - 1] + area / layers->edge[i - 1];
        layers->edge[i] = inverse(layers->height[i]);
    }
    layers->height[LAYERS] = 1;
}

__attribute__((constructor)) static void build_ziggurats(void) {
    /* With the tails starting here, the last of 256 layers ends exactly at the peak. */
    const double normal_tail = 3.6541528853610088, exponential_tail = 7.6971174701310497;
    stack_layers(&normal, inverse_bell, bell(normal_tail),
                 sqrt(M_PI / 2) * erfc(normal_tail / M_SQRT2));
    stack_layers(&exponential, inverse_decay, exp(-exponential_tail), exp(-exponential_tail));
}

static inline double position_in(const ziggurat *layers, uint64_t word) {
    return (double)(int64_t)(word >> POSITION_SHIFT) * 0x1p-53 * layers->edge[word % LAYERS];
}

static inline double height_in(const ziggurat *layers, size_t layer, sgbl_rng *rng) {
    double bottom = layers->height[layer];
    return bottom + sgbl_rng_uniform(rng) * (layers->height[layer + 1] - bottom);
}

/* A branch on the sign would be mispredicted every other time. */
static inline double with_sign(double x, uint64_t word) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits |= (word >> SIGN_BIT) << 63;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline double draw_normal_tail(sgbl_rng *rng) {
    double start = normal.edge[1];
    for (;;) {
        double excess = -log(sgbl_rng_uniform(rng)) / start;
        if (-2 * log(sgbl_rng_uniform(rng)) > excess * excess)
            return start + excess;
    }
}

__attribute__((always_inline)) static inline double draw_normal(sgbl_rng *rng) {
    for (;;) {
        uint64_t word = sgbl_rng_next(rng);
        size_t layer = word % LAYERS;
        double x = position_in(&normal, word);
        if (__builtin_expect(x < normal.edge[layer + 1], true))
            return with_sign(x, word);
        if (layer == 0)
            return with_sign(draw_normal_tail(rng), word);
        if (height_in(&normal, layer, rng) < bell(x))
            return with_sign(x, word);
    }
}

double sgbl_random_normal(sgbl_rng *rng) {
    return draw_normal(rng);
}

/* The fills work on a local copy of the stream, which stays in registers. */
void sgbl_random_fill_normal(sgbl_rng *rng, size_t count, double *out) {
    sgbl_rng local = *rng;
    for (size_t i = 0; i < count; i++)
        out[i] = draw_normal(&local);
    *rng = local;
}

void sgbl_random_fill_uniform(sgbl_rng *rng, size_t count, double *out) {
    sgbl_rng local = *rng;
    for (size_t i = 0; i < count; i++)
        out[i] = sgbl_rng_uniform(&local);
    *rng = local;
}

double sgbl_random_exponential(sgbl_rng *rng) {
    for (;;) {
        uint64_t word = sgbl_rng_next(rng);
        size_t layer = word % LAYERS;
        double x = position_in(&exponential, word);
        if (x < exponential.edge[layer + 1])
            return x;
        if (layer == 0)
            return exponential.edge[1] - log(sgbl_rng_uniform(rng));
        if (height_in(&exponential, layer, rng) < exp(-x))
            return x;
    }
}
