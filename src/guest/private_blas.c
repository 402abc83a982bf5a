/* Starts the guest's own copy of OpenBLAS. */

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
int __wrap_openblas_num_threads_env(void);

/* OpenBLAS starts a thread for each core, unless its environment says otherwise. The environment is
 * the host's, so the linker sends the question here. */
int __wrap_openblas_num_threads_env(void) {
    return 1;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

void gotoblas_init(void);

/* Linked in, its constructor would run after those of core/, which call it. */
__attribute__((constructor(101))) static void start_blas(void) {
    gotoblas_init();
}
