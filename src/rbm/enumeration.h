/* Exact sums over every state of the smaller layer, with the other layer summed in closed form. */
#pragma once
#include "rbm/states.h"

/* Plans the sum and does it, keeping the total of each page of states. */
sgbl_status sgbl_rbm_enumerate(const rbm_form *form, rbm_enumeration *enumeration);

/* The model's expectations of v h', v, h and the hidden units' slopes, in this form's terms. */
sgbl_status sgbl_rbm_exact_moments(const rbm_form *form, sgbl_rbm_parameters moments);
