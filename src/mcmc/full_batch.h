/* What the samplers with an accept step share: the leapfrog integrator and warm-up. */
#pragma once
#include "mcmc/mass_tuner.h"
#include "mcmc/step_tuner.h"

/* A rise in energy past this means that the integrator has broken down. */
#define SGBL_DIVERGENT_ENERGY 1000.0

/* The momentum and the gradient are whitened. */
typedef struct {
    double *position, *momentum, *gradient;
    double log_density;
} phase_point;

typedef struct {
    double acceptance, energy;
    double tree_depth, leapfrog_steps; /* NaN where they mean nothing */
    bool is_divergent, is_full_tree;
} transition_report;

typedef struct full_batch_sampler full_batch_sampler;

typedef struct {
    bool uses_gradients;
    bool step_is_variance;
    double target_acceptance;
    /* Leaves the next state in `proposal`, which starts as a copy of the current state with a fresh
     * momentum. `step` is a time, or a standard deviation. */
    sgbl_status (*move)(full_batch_sampler *sampler, double step, sgbl_rng *rng,
                        const sgbl_stop *stop, transition_report *report);
    /* For a sampler whose struct extends full_batch_sampler: its size, and its own setup. */
    size_t size;
    sgbl_status (*setup)(sgbl_sampler *sampler);
} transition_kernel;

struct full_batch_sampler {
    sgbl_sampler base;
    const transition_kernel *kernel;
    phase_point current, proposal;
    double *velocity;
    sgbl_step_tuner step_tuner;
    sgbl_mass_tuner mass_tuner;
    uint64_t needs_search; /* for a first step size */
    uint64_t has_moved;
};

/* The kernel must outlive the sampler. */
sgbl_status sgbl_full_batch_new(const transition_kernel *kernel, const sgbl_model *model,
                                const sgbl_sampler_options *options, sgbl_sampler **out);

phase_point sgbl_phase_point_reserve(sgbl_sampler *base);
void sgbl_phase_point_copy(phase_point *to, const phase_point *from, size_t dimension);

/* Infinite where the density or the momentum is not finite. */
double sgbl_phase_point_energy(const phase_point *point, size_t dimension);

sgbl_status sgbl_leapfrog(full_batch_sampler *sampler, phase_point *point, double step);

/* Moves `proposal` by leapfrog steps, then keeps it or goes back, by Metropolis's rule. */
sgbl_status sgbl_hamiltonian_move(full_batch_sampler *sampler, double step, size_t count,
                                  sgbl_rng *rng, const sgbl_stop *stop, transition_report *report);
