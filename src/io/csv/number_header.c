#include "io/csv/number_header.h"

#include <math.h>

sgbl_number_column sgbl_number_column_start(double first, bool is_bare) {
    return (sgbl_number_column){.first = first,
                                .second = NAN,
                                .third = NAN,
                                .last = first,
                                .least = INFINITY,
                                .most = -INFINITY,
                                .is_first_bare = is_bare};
}

void sgbl_number_column_add(sgbl_number_column *column, double value) {
    if (!isfinite(value))
        return;
    column->count++;
    column->second = column->count == 1 ? value : column->second;
    column->third = column->count == 2 ? value : column->third;
    column->wholes += value == floor(value);
    column->least = fmin(column->least, value);
    column->most = fmax(column->most, value);
    column->rises = column->rises || value > column->last;
    column->falls = column->falls || value < column->last;
    column->recurs = column->recurs || value == column->first;
    column->last = value;
}

static bool is_year(double value) {
    return value >= 1800 && value <= 2200 && value == floor(value);
}

static bool is_far_out(const sgbl_number_column *column) {
    double range = column->most - column->least;
    return column->first < column->least - range || column->first > column->most + range;
}

/* The start of a time or a path is whole and extreme too, but the next rows carry on from it. */
static bool stands_out(const sgbl_number_column *column) {
    bool carries_on =
        !(column->rises && column->falls) &&
        fabs(column->second - column->first) <= 3 * fabs(column->third - column->second);
    bool is_only_whole = column->is_first_bare && column->wholes * 5 <= column->count;
    bool is_unlike =
        (is_only_whole && column->count >= 2) || (is_far_out(column) && column->count >= 3);
    return is_unlike && !column->recurs && !carries_on;
}

typedef struct {
    bool is_ordered, is_even;
    double widest_step;
} row_shape;

static row_shape shape_of(const sgbl_number_column *columns, size_t count, bool of_second) {
    row_shape shape = {true, true, 0};
    double first_step = 0;
    for (size_t i = 1; i < count; i++) {
        double step = of_second ? columns[i].second - columns[i - 1].second
                                : columns[i].first - columns[i - 1].first;
        first_step = i == 1 ? step : first_step;
        shape.is_ordered = shape.is_ordered && step * first_step > 0;
        shape.is_even = shape.is_even && fabs(step - first_step) <= 1e-9 * fabs(step);
        shape.widest_step = fmax(shape.widest_step, fabs(step));
    }
    return shape;
}

static sgbl_choice judge_numbers(const sgbl_number_column *columns, size_t count) {
    size_t years = 0, unlike_years = 0, far_out = 0, standing_out = 0, recurring = 0, rows = 0;
    for (const sgbl_number_column *column = columns; column < columns + count; column++) {
        bool holds_years =
            column->wholes == column->count && is_year(column->least) && column->most <= 2100;
        years += is_year(column->first);
        unlike_years += is_year(column->first) && !holds_years;
        far_out += is_far_out(column);
        standing_out += stands_out(column);
        recurring += column->recurs;
        rows = column->count > rows ? column->count : rows;
    }
    row_shape first = shape_of(columns, count, false), second = shape_of(columns, count, true);
    if (rows == 0 || !first.is_ordered)
        return SGBL_NO;
    if (count == 1)
        return (columns->first == 0 || unlike_years) && rows >= (columns->wholes ? 5 : 3) &&
                       standing_out
                   ? SGBL_DETECT
                   : SGBL_NO;
    if (unlike_years == count && first.widest_step <= 10)
        return (count >= 3 && first.is_even) || far_out == count ? SGBL_YES : SGBL_DETECT;
    /* The values below may be of the size of years. */
    bool is_run_of_years = years == count && first.is_even && first.widest_step <= 10;
    bool is_only_run = count >= 3 ? !second.is_even : first.widest_step == 1 && unlike_years > 0;
    if (is_run_of_years && is_only_run)
        return count >= 3 && unlike_years * 2 > count ? SGBL_YES : SGBL_DETECT;

    /* The less likely the row's pattern, the fewer columns need show it. */
    bool is_regular = count >= 3 && first.is_even && !second.is_even;
    bool is_counting = columns->first == 0 && first.widest_step == 1;
    if (is_regular && (is_counting || count >= 5) && rows >= 2 && recurring < count)
        return SGBL_DETECT;
    if ((is_regular || (count >= 6 && !second.is_ordered)) && standing_out * 2 > count)
        return SGBL_DETECT;
    return standing_out == count && rows >= (count >= 3 || is_counting ? 3 : 5) ? SGBL_DETECT
                                                                                : SGBL_NO;
}

sgbl_choice sgbl_judge_number_header(sgbl_number_column *columns, size_t count) {
    size_t numbers = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(columns[i].first))
            columns[numbers++] = columns[i];
    return judge_numbers(columns, numbers);
}
