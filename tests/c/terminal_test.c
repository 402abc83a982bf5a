/* The prompt, driven through a pseudo-terminal. Each test gets a new program and home folder.
 * What is awaited is computed by the prompt, so that the echo of the keys cannot match it. */
#include <ftw.h>
#include <poll.h>
#include <pty.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <cmocka.h>

enum { PATIENCE_MILLISECONDS = 60000, SCREEN_SIZE = 1 << 18 };

#define CTRL_C "\003"
#define CTRL_D "\004"
#define CTRL_R "\022"
#define UP "\033[A"
#define PASTE(text) "\033[200~" text "\033[201~"

static struct {
    pid_t child;
    int terminal;
    char home[64];
    char screen[SCREEN_SIZE];
    size_t length, seen;
} session;

static void press(const char *keys) {
    assert_int_equal(write(session.terminal, keys, strlen(keys)), strlen(keys));
}

static bool read_screen(void) {
    struct pollfd output = {.fd = session.terminal, .events = POLLIN};
    if (poll(&output, 1, PATIENCE_MILLISECONDS) != 1)
        fail_msg("the prompt hangs after: %s", session.screen + session.seen);
    ssize_t count =
        read(session.terminal, session.screen + session.length, SCREEN_SIZE - 1 - session.length);
    session.length += count > 0 ? (size_t)count : 0;
    session.screen[session.length] = '\0';
    return count > 0;
}

static void await(const char *text) {
    const char *found = NULL;
    while (!(found = strstr(session.screen + session.seen, text)))
        if (!read_screen())
            fail_msg("expected \"%s\" in: %s", text, session.screen + session.seen);
    session.seen = (size_t)(found - session.screen) + strlen(text);
}

/* Presses the keys and Enter, then waits for `answer` and the next prompt. */
static void enter(const char *keys, const char *answer) {
    press(keys);
    press("\r");
    await("\r\n");
    await(answer);
    await("sgbl> ");
}

static void start(void) {
    char *path = realpath(getenv("SGBL_PROGRAM"), NULL);
    assert_non_null(path);
    struct winsize size = {.ws_row = 50, .ws_col = 400};
    session.length = session.seen = 0;
    session.screen[0] = '\0';
    session.child = forkpty(&session.terminal, NULL, NULL, &size);
    if (session.child == 0 && path && chdir(session.home) == 0) {
        setenv("HOME", session.home, 1);
        setenv("TERM", "xterm", 1);
        setenv("INPUTRC", "/dev/null", 1);
        unsetenv("SGBL_HISTORY");
        unsetenv("SGBL_STARTUP");
        execl(path, "sgbl", (char *)NULL);
    }
    if (session.child == 0)
        _exit(EXIT_FAILURE);
    free(path);
    await("sgbl> ");
}

/* Returns the status as a shell gives it, having checked that the terminal was put back. */
static int await_exit(void) {
    while (read_screen())
        continue;
    struct termios modes;
    assert_int_equal(tcgetattr(session.terminal, &modes), 0);
    assert_true(modes.c_lflag & ECHO);
    int status = 0;
    assert_int_equal(waitpid(session.child, &status, 0), session.child);
    session.child = 0;
    close(session.terminal);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void restart(void) {
    press(CTRL_D);
    assert_int_equal(await_exit(), 0);
    start();
}

static int set_up(void **state) {
    (void)state;
    (void)snprintf(session.home, sizeof session.home, "/tmp/sgbl-terminal-XXXXXX");
    assert_non_null(mkdtemp(session.home));
    start();
    return 0;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static int tear_down(void **state) {
    (void)state;
    if (session.child > 0) {
        kill(session.child, SIGKILL);
        waitpid(session.child, NULL, 0);
        close(session.terminal);
    }
    return nftw(session.home, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void prints_values_and_outlives_errors(void **state) {
    (void)state;
    assert_non_null(strstr(session.screen, "Ctrl-D leaves"));
    enter("local x = 6 * 7", "");
    enter("x + 1", "43");
    enter("ans * 100;", "");
    assert_null(strstr(session.screen, "4300"));
    enter("error('no' .. 'pe')", "nope");
    enter("x = = 1", "unexpected symbol");
    enter("ans + x", "4342");
    enter("?threads", "Example:");
    press(CTRL_D);
    assert_int_equal(await_exit(), 0);
}

static void takes_several_lines_typed_or_pasted(void **state) {
    (void)state;
    press("function double(x)\r");
    await("  ... ");
    press("\treturn 2 * x\r");
    await("  ... ");
    enter("end", "");
    enter(PASTE("local a = double(100)\rlocal b = a\r\t+ 11\rb * 3"), "633");
    enter(PASTE("sgbl> c = {\r  ... 7 }\rsome output\rsgbl> c[1] * b"), "1477");
    assert_null(strstr(session.screen, "error"));
}

static void completes_names_and_paths(void **state) {
    (void)state;
    enter("settings = { learning_rate = 125 }; word = 'abc'", "");
    enter("sett\t.lear\t * 8", "1000");
    enter("word:upp\t()", "ABC");
    enter("A = sgbl.one\t(20, 30)", "");
    enter("A:totab\t()[1][1] + A.col\t", "31");
    enter("!echo 'return 12 * 12' > long_file_name.lua", "");
    enter("dofile(\"long_f\t)", "144");
    enter("!wc -c long_f\t", "15 long_file_name.lua");
}

static void keeps_a_searchable_history(void **state) {
    (void)state;
    enter("111 * 5", "555");
    press("for i = 1, 2 do\r");
    await("  ... ");
    enter("print(i * 404) end", "808");
    restart();
    enter(UP, "808");
    enter(CTRL_R "111", "555");
}

static void runs_the_startup_file(void **state) {
    (void)state;
    enter("!echo 'answer = 6 * 7; error(answer + 1)' > .sgblrc.lua", "");
    restart();
    assert_non_null(strstr(session.screen, "43"));
    enter("answer * 10", "420");
}

static void interrupt(const char *code) {
    press("print('beg' .. 'un') ");
    press(code);
    press("\r");
    await("begun");
    usleep(50000); /* only makes it likely that the signal comes inside the call */
    press(CTRL_C);
    await("interrupted");
    await("sgbl> ");
    /* A product polls the stop flag, so it fails if that was left on. */
    enter("(kept * kept):sum() + 1", "8000001");
}

static void stops_any_loop_at_ctrl_c(void **state) {
    (void)state;
    enter("local kept = sgbl.ones(200, 200); big = sgbl.ones(2000, 2000)", "");
    interrupt("while true do end");
    interrupt("while true do pcall(function() while true do end end) end");
    interrupt("coroutine.wrap(function() while true do end end)()");
    interrupt("while true do local _ = big * big end");
}

static void drops_the_line_at_ctrl_c(void **state) {
    (void)state;
    for (int i = 0; i < 3; i++) {
        press("if true then\r");
        await("  ... ");
        press("junk");
        await("junk");
        press(CTRL_C);
        await("sgbl> ");
    }
    enter("sgbl.ones(30, 30):sum() + 1", "901");
}

static void ends_at_sigterm_while_waiting(void **state) {
    (void)state;
    kill(session.child, SIGTERM);
    assert_int_equal(await_exit(), 128 + SIGTERM);
}

static void ends_at_sigterm_while_running(void **state) {
    (void)state;
    press("print(50 + 5) while true do end\r");
    await("55");
    kill(session.child, SIGTERM);
    await("interrupted");
    assert_int_equal(await_exit(), 128 + SIGTERM);
}

static void ends_when_the_terminal_goes(void **state) {
    (void)state;
    close(session.terminal);
    alarm(PATIENCE_MILLISECONDS / 1000);
    assert_int_equal(waitpid(session.child, NULL, 0), session.child);
    alarm(0);
    session.child = 0;
}

#define TERMINAL_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {TERMINAL_TEST(prints_values_and_outlives_errors),
                                       TERMINAL_TEST(takes_several_lines_typed_or_pasted),
                                       TERMINAL_TEST(completes_names_and_paths),
                                       TERMINAL_TEST(keeps_a_searchable_history),
                                       TERMINAL_TEST(runs_the_startup_file),
                                       TERMINAL_TEST(stops_any_loop_at_ctrl_c),
                                       TERMINAL_TEST(drops_the_line_at_ctrl_c),
                                       TERMINAL_TEST(ends_at_sigterm_while_waiting),
                                       TERMINAL_TEST(ends_at_sigterm_while_running),
                                       TERMINAL_TEST(ends_when_the_terminal_goes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
