#pragma once
#include "rbm/form.h"

/* ENUMERIC if real units on both sides are coupled so strongly that Z may be infinite, or if real
 * hidden units lie too far out for chains. */
sgbl_status sgbl_rbm_check_proper(const rbm_form *form);
