-- From the checkout, after scripts/setup: luarocks --lua-version 5.4 make
rockspec_format = "3.0"
package = "sgbl"
version = "1.0.0-1"
source = { url = "file://." }
description = {
  summary = "Stochastic-gradient and Bayesian learning on a CPU",
  detailed = [[
Arrays, restricted Boltzmann machines, optimizers, MCMC and variational inference, on threads or
over MPI. This is the module without the sgbl program, so it does not link readline.]],
  license = "MIT AND BSD-3-Clause",
}
supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }
build = {
  type = "command",
  build_command = [[
    "$(CMAKE)" -S . -B build-rock -DSGBL_PROGRAM=OFF -DLUA_INCLUDE_DIRS="$(LUA_INCDIR)" &&
    "$(CMAKE)" --build build-rock --target sgbl_module --parallel `nproc`]],
  install_command = [["$(CMAKE)" --install build-rock --component rock --prefix "$(LIBDIR)"]],
  copy_directories = { "docs", "examples" },
  install = { conf = { "LICENSE", "NOTICE" } },
}
