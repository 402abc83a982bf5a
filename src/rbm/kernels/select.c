#include <stdatomic.h>
#include <string.h>

#include "rbm/kernels/kernel.h"
#include "sgbl/rbm.h"

static const rbm_kernel *_Atomic chosen;

const rbm_kernel *sgbl_rbm_current_kernel(void) {
    const rbm_kernel *kernel = chosen;
    if (!kernel)
        kernel = sgbl_rbm_avx2_kernel();
    return kernel ? kernel : &sgbl_rbm_portable_kernel;
}

const char *sgbl_rbm_kernel(void) {
    return sgbl_rbm_current_kernel()->name;
}

sgbl_status sgbl_rbm_set_kernel(const char *name) {
    const rbm_kernel *fast = sgbl_rbm_avx2_kernel();
    if (strcmp(name, sgbl_rbm_portable_kernel.name) == 0)
        chosen = &sgbl_rbm_portable_kernel;
    else if (fast && strcmp(name, fast->name) == 0)
        chosen = fast;
    else
        return sgbl_fail(SGBL_EINVAL, "there is no kernel \"%s\" here; use \"portable\"%s", name,
                         fast ? " or \"avx2\"" : "");
    return SGBL_OK;
}
