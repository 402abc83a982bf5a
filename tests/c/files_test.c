/* sgbl/files.h. The specs test each format; these test the way to them from C. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "refusal.h"
#include "sgbl/files.h"

static char folder[] = "/tmp/sgbl-files-XXXXXX";
static double COUNTS[] = {0, 2, 0, 7, 0, 1};

static int enter_folder(void **state) {
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_folder(void **state) {
    (void)state;
    return remove("file") || rmdir(folder);
}

/* Frees the array. */
static void assert_counts(sgbl_array *array) {
    assert_true(array->rows == 2 && array->cols == 3);
    for (size_t i = 0; i < 6; i++)
        assert_true(sgbl_array_get(array, i / 3, i % 3) == COUNTS[i]);
    sgbl_array_free(array);
}

static void write_text(const char *text) {
    FILE *file = fopen("file", "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void every_format_gives_back_what_it_was_given(void **state) {
    (void)state;
    sgbl_array dense = sgbl_matrix_of(COUNTS, 2, 3), sparse, back;
    assert_int_equal(sgbl_array_to(&dense, SGBL_SPARSE, &sparse), SGBL_OK);
    for (sgbl_format format = SGBL_FORMAT_NPY; format <= SGBL_FORMAT_UCI; format++) {
        if (format == SGBL_FORMAT_NPZ)
            continue;
        assert_int_equal(sgbl_save("file", format, &sparse, NULL), SGBL_OK);
        assert_int_equal(sgbl_load("file", format, NULL, NULL, &back), SGBL_OK);
        assert_int_equal(back.storage, format >= SGBL_FORMAT_MTX ? SGBL_SPARSE : SGBL_DOUBLE);
        assert_counts(&back);
    }
    sgbl_array_free(&sparse);
}

static void an_archive_gives_its_arrays_by_name(void **state) {
    (void)state;
    sgbl_named_array arrays[] = {{"weights_2", sgbl_vector_of(COUNTS, 4)},
                                 {"weights", sgbl_matrix_of(COUNTS, 2, 3)}};
    assert_int_equal(sgbl_save_npz("file", arrays, 2, NULL), SGBL_OK);
    arrays[0].name = "weights";
    assert_refused(sgbl_save_npz("file", arrays, 2, NULL), SGBL_EINVAL, "two arrays");

    sgbl_array back;
    sgbl_load_options options = {.entry = "weights"};
    assert_int_equal(sgbl_load("file", SGBL_FORMAT_NPZ, &options, NULL, &back), SGBL_OK);
    assert_counts(&back);
    options.entry = "weights_2";
    assert_int_equal(sgbl_load("file", SGBL_FORMAT_NPZ, &options, NULL, &back), SGBL_OK);
    assert_true(back.is_vector && back.rows == 4);
    sgbl_array_free(&back);
    options.entry = "weight";
    assert_refused(sgbl_load("file", SGBL_FORMAT_NPZ, &options, NULL, &back), SGBL_EFORMAT,
                   "no array");
    assert_refused(sgbl_load("file", SGBL_FORMAT_NPZ, NULL, NULL, &back), SGBL_EINVAL, "entry");
}

static void a_table_follows_its_options(void **state) {
    (void)state;
    write_text("1;2;3\n0;2;0\n7;0;1\n");
    sgbl_array back;
    sgbl_load_options options = {.storage = SGBL_FLOAT, .header = SGBL_HEADER_PRESENT};
    assert_int_equal(sgbl_load("file", SGBL_FORMAT_CSV, &options, NULL, &back), SGBL_OK);
    assert_int_equal(back.storage, SGBL_FLOAT);
    assert_counts(&back);
    options.storage = SGBL_BITS;
    assert_refused(sgbl_load("file", SGBL_FORMAT_CSV, &options, NULL, &back), SGBL_EINVAL,
                   "storage");
}

static void a_failure_leaves_the_file_and_no_memory(void **state) {
    (void)state;
    sgbl_array dense = sgbl_matrix_of(COUNTS, 2, 3), back;
    assert_int_equal(sgbl_save("file", SGBL_FORMAT_NPY, &dense, NULL), SGBL_OK);
    sgbl_stop stop = true;
    assert_int_equal(sgbl_save("file", SGBL_FORMAT_CSV, &dense, &stop), SGBL_ESTOPPED);
    assert_refused(sgbl_save("file", SGBL_FORMAT_LDAC, &dense, NULL), SGBL_EINVAL, "sparse");
    assert_refused(sgbl_save("file", SGBL_FORMAT_NPZ, &dense, NULL), SGBL_EINVAL, "sgbl_save_npz");
    assert_int_equal(sgbl_load("file", SGBL_FORMAT_NPY, NULL, NULL, &back), SGBL_OK);
    assert_counts(&back);

    write_text("%%MatrixMarket matrix array real general\n2 1\n1\nnone\n");
    assert_refused(sgbl_load("file", SGBL_FORMAT_MTX, NULL, NULL, &back), SGBL_EFORMAT, "file");
    assert_null(back.data);
    assert_refused(sgbl_load("absent", SGBL_FORMAT_NPY, NULL, NULL, &back), SGBL_EIO, "absent");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_format_gives_back_what_it_was_given),
                                       cmocka_unit_test(an_archive_gives_its_arrays_by_name),
                                       cmocka_unit_test(a_table_follows_its_options),
                                       cmocka_unit_test(a_failure_leaves_the_file_and_no_memory)};
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
