/* Writes NetCDF-4 files. libnetcdf brings some forty other libraries, so it is loaded only here. */
#pragma once
#include "io/stream.h"
#include "sgbl/array.h"

enum { SGBL_NETCDF_MAX_AXES = 16 };

typedef enum {
    SGBL_NETCDF_DOUBLE,
    SGBL_NETCDF_INTEGER,
    SGBL_NETCDF_BOOLEAN,
    SGBL_NETCDF_TEXT
} sgbl_netcdf_type;

typedef struct {
    const char *name;
    sgbl_netcdf_type type;
    size_t axes;
    const char *dimensions[SGBL_NETCDF_MAX_AXES]; /* made on first use within a group */
    size_t shape[SGBL_NETCDF_MAX_AXES];
    const double *numbers; /* by row; or else */
    const char **texts;
} sgbl_netcdf_variable;

/* The file is built in memory. */
typedef struct sgbl_netcdf sgbl_netcdf;
sgbl_status sgbl_netcdf_new(sgbl_netcdf **out);
void sgbl_netcdf_free(sgbl_netcdf *file); /* accepts NULL */

/* Variables go to the latest group, and attributes to the latest variable or group. */
sgbl_status sgbl_netcdf_add_group(sgbl_netcdf *file, const char *name);
sgbl_status sgbl_netcdf_add_variable(sgbl_netcdf *file, const sgbl_netcdf_variable *variable);
sgbl_status sgbl_netcdf_add_attribute(sgbl_netcdf *file, const char *name, const char **texts,
                                      size_t count);

/* Nothing can be added afterwards. */
sgbl_status sgbl_netcdf_write(sgbl_netcdf *file, sgbl_output *output);
