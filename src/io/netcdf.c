#include "io/netcdf.h"

#include <dlfcn.h>
#include <netcdf.h>
#include <netcdf_mem.h>
#include <stdlib.h>

#define FUNCTIONS(X)                                                                               \
    X(nc_abort)                                                                                    \
    X(nc_close_memio)                                                                              \
    X(nc_create_mem)                                                                               \
    X(nc_def_dim)                                                                                  \
    X(nc_def_grp)                                                                                  \
    X(nc_def_var)                                                                                  \
    X(nc_inq_dimid)                                                                                \
    X(nc_put_att_string)                                                                           \
    X(nc_put_var_double)                                                                           \
    X(nc_put_var_string)                                                                           \
    X(nc_strerror)

struct sgbl_netcdf {
    bool is_open;
    int root, group, variable;
#define DECLARE(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(DECLARE)
};

/* HDF5 registers handlers for the exit, so the library is never unloaded. */
static sgbl_status load_library(sgbl_netcdf *file) {
    void *library = dlopen(SGBL_NETCDF_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool is_whole = library != NULL;
#define LOAD(name) is_whole = is_whole && (file->name = dlsym(library, #name));
    FUNCTIONS(LOAD)
    return is_whole ? SGBL_OK : sgbl_fail(SGBL_EIO, "NetCDF files need libnetcdf: %s", dlerror());
}

static sgbl_status status_of(const sgbl_netcdf *file, int code, const char *name) {
    if (code == NC_NOERR)
        return SGBL_OK;
    return code == NC_ENOMEM
               ? sgbl_out_of_memory()
               : sgbl_fail(SGBL_EINVAL, "cannot write \"%s\": %s", name, file->nc_strerror(code));
}

sgbl_status sgbl_netcdf_new(sgbl_netcdf **out) {
    sgbl_netcdf *file = *out = calloc(1, sizeof *file);
    if (!file)
        return sgbl_out_of_memory();
    sgbl_status status = load_library(file);
    if (status == SGBL_OK)
        status = status_of(file, file->nc_create_mem("sgbl", NC_NETCDF4, 0, &file->root), "a file");
    file->is_open = status == SGBL_OK;
    file->group = file->root;
    file->variable = NC_GLOBAL;
    if (status != SGBL_OK) {
        free(file);
        *out = NULL;
    }
    return status;
}

void sgbl_netcdf_free(sgbl_netcdf *file) {
    if (file && file->is_open)
        file->nc_abort(file->root);
    free(file);
}

sgbl_status sgbl_netcdf_add_group(sgbl_netcdf *file, const char *name) {
    file->variable = NC_GLOBAL;
    return status_of(file, file->nc_def_grp(file->root, name, &file->group), name);
}

sgbl_status sgbl_netcdf_add_attribute(sgbl_netcdf *file, const char *name, const char **texts,
                                      size_t count) {
    int code = file->nc_put_att_string(file->group, file->variable, name, count, texts);
    return status_of(file, code, name);
}

sgbl_status sgbl_netcdf_add_variable(sgbl_netcdf *file, const sgbl_netcdf_variable *variable) {
    static const nc_type stored_as[] = {NC_DOUBLE, NC_INT64, NC_BYTE, NC_STRING};
    int dimensions[SGBL_NETCDF_MAX_AXES], code = NC_NOERR;
    for (size_t axis = 0; axis < variable->axes && code == NC_NOERR; axis++) {
        const char *name = variable->dimensions[axis];
        if (file->nc_inq_dimid(file->group, name, &dimensions[axis]) != NC_NOERR)
            code = file->nc_def_dim(file->group, name, variable->shape[axis], &dimensions[axis]);
    }
    if (code == NC_NOERR)
        code = file->nc_def_var(file->group, variable->name, stored_as[variable->type],
                                (int)variable->axes, dimensions, &file->variable);
    if (code == NC_NOERR && variable->type == SGBL_NETCDF_TEXT)
        code = file->nc_put_var_string(file->group, file->variable, variable->texts);
    else if (code == NC_NOERR)
        code = file->nc_put_var_double(file->group, file->variable, variable->numbers);
    /* NetCDF has no booleans; this is how xarray marks them. */
    if (code == NC_NOERR && variable->type == SGBL_NETCDF_BOOLEAN)
        return sgbl_netcdf_add_attribute(file, "dtype", (const char *[]){"bool"}, 1);
    return status_of(file, code, variable->name);
}

sgbl_status sgbl_netcdf_write(sgbl_netcdf *file, sgbl_output *output) {
    NC_memio image = {0};
    file->is_open = false;
    sgbl_status status = status_of(file, file->nc_close_memio(file->root, &image), "a file");
    if (status == SGBL_OK)
        sgbl_output_write(output, image.memory, image.size);
    free(image.memory);
    return status;
}
