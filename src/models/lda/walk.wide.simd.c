/* The inner loop of collapsed Gibbs sampling. Without the token itself, a topic's chance is
 * (document's count + alpha) * (word's count + eta) * factor. */
#include "models/lda/tiles.h"
#include "simd/choice.h"

_Static_assert((int)LDA_CHAIN_LANES == (int)SIMD_CHOICES, "a lane is drawn by simd_choose");

/* The counts of a word are fetched so many tokens before their turn. */
enum { LOOK_AHEAD = 2 };

SGBL_INLINED simd_floats at(const float *place) {
    return SIMD_AT(simd_floats, place);
}

SGBL_INLINED float share_from(uint64_t bits) {
    return (float)(int32_t)(bits & 0xFFFFFF) * 0x1p-24F;
}

SGBL_INLINED void move_token(const lda_walk_rules *rules, const lda_walk *walk, size_t topic,
                             float sign) {
    walk->document[topic] += sign * rules->document_step;
    walk->word[topic] += sign * rules->word_step;
    double total = walk->totals[topic] += sign * rules->word_step;
    walk->factors[topic] = (float)(walk->shares[topic] / (total + walk->prior));
}

SGBL_INLINED void take_out(const lda_walk_rules *rules, lda_walk *walk, size_t place) {
    const lda_token *token = walk->tokens + place;
    walk->document = rules->document_counts + token->document * rules->width;
    walk->word = rules->word_counts + token->word * rules->width;
    move_token(rules, walk, token->topic, -1);
}

/* Lane i gets the running sums of the chances of topics i, i + 16 and so on. */
SGBL_INLINED void add_up(const lda_walk_rules *rules, const lda_walk *walk, size_t place) {
    const float *word = walk->word, *document = walk->document, *factors = walk->factors;
    size_t ahead = place + LOOK_AHEAD < walk->length ? place + LOOK_AHEAD : place, first = 0;
    const float *coming = rules->word_counts + walk->tokens[ahead].word * rules->width;
    float *running = walk->sums;
    simd_floats sums[SIMD_CHOICE_PARTS] = {{0}};
    do {
        __builtin_prefetch(coming + first);
        SIMD_UNROLLED(part, SIMD_CHOICE_PARTS) {
            size_t k = first + part * SIMD_FLOATS;
            sums[part] += (at(word + k) + rules->eta) * at(factors + k) *
                          (at(document + k) + at(rules->alpha + k));
            SIMD_AT(simd_floats, running + k) = sums[part];
        }
    } while ((first += SIMD_CHOICES) < rules->width);
}

SGBL_INLINED void choose_lane(const lda_walk_rules *rules, lda_walk *walk) {
    simd_floats sums[SIMD_CHOICE_PARTS];
    SIMD_UNROLLED(part, SIMD_CHOICE_PARTS)
        sums[part] = at(walk->sums + rules->width - SIMD_CHOICES + part * SIMD_FLOATS);
    uint64_t bits = sgbl_rng_next(&walk->rng);
    walk->lane = simd_choose(sums, share_from(bits));
    walk->share = share_from(bits >> 32);
}

SGBL_INLINED void choose_topic(const lda_walk_rules *rules, const lda_walk *walk, size_t place) {
    const float *running = walk->sums + walk->lane;
    size_t last = rules->width - SIMD_CHOICES, passed = 0;
    /* Floats of one sign are in the order of their bits, and integers compare without a branch. */
    uint32_t point = simd_bitsf(walk->share * running[last]);
    SIMD_FOR_FEW(group, 0, last / SIMD_CHOICES)
        passed += simd_bitsf(running[group * SIMD_CHOICES]) <= point;
    walk->tokens[place].topic = (uint32_t)(passed * SIMD_CHOICES + walk->lane);
}

SIMD_EXTERN_KERNEL(void, sgbl_lda_walk,
                   (const lda_walk_rules *given, lda_walk *walks, size_t count),
                   (given, walks, count)) {
    const lda_walk_rules rules = *given;
    size_t place = 0;
    while (count > 0) {
        lda_walk *shortest = walks, *end = walks + count;
        for (lda_walk *walk = walks; walk < end; walk++)
            shortest = walk->length < shortest->length ? walk : shortest;
        for (; place < shortest->length; place++) {
            for (lda_walk *walk = walks; walk < end; walk++)
                take_out(&rules, walk, place);
            for (lda_walk *walk = walks; walk < end; walk++)
                add_up(&rules, walk, place);
            for (lda_walk *walk = walks; walk < end; walk++)
                choose_lane(&rules, walk);
            for (lda_walk *walk = walks; walk < end; walk++)
                choose_topic(&rules, walk, place);
            for (lda_walk *walk = walks; walk < end; walk++)
                move_token(&rules, walk, walk->tokens[place].topic, 1);
        }
        *shortest = walks[--count];
    }
}
