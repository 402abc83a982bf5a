#include "bind/bind.h"

static atomic_bool stop_flag;

atomic_bool *bind_stop_flag(void) {
    return &stop_flag;
}
