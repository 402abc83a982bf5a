#include "cli/editor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <readline/history.h>
#include <readline/readline.h>

#include "bind/bind.h"
#include "bind/interrupt.h"

enum { HISTORY_LINES = 10000, COMPLETER_INDEX = 2 };

/* readline's callbacks take no context. */
static lua_State *reader; /* inside editor_read, with the completer on its stack */
static char *finished_line;
static bool is_finished;

static bool is_shell_command(void) {
    return rl_line_buffer[0] == '!';
}

static char *word_breaks(void) {
    static char in_shell[] = " \t!", in_lua[] = " \t\n!\"#%&'()*+,-./:;<=>?[]^{|}~";
    return is_shell_command() ? in_shell : in_lua;
}

/* Hands out the list on top of the stack, one name a call. */
static char *next_name(const char *word, int has_started) {
    static lua_Integer position;
    (void)word;
    position = has_started ? position + 1 : 1;
    bool is_name = lua_rawgeti(reader, -1, position) == LUA_TSTRING;
    char *name = is_name ? strdup(lua_tostring(reader, -1)) : NULL;
    lua_pop(reader, 1);
    return name;
}

static int call_completer(lua_State *L) {
    lua_pushlstring(L, rl_line_buffer, (size_t)rl_point);
    lua_call(L, 1, 1);
    return 1;
}

static char **complete(const char *word, int start, int end) {
    (void)start;
    (void)end;
    if (rl_completion_quote_character || is_shell_command())
        return NULL; /* readline completes paths itself */
    rl_attempted_completion_over = 1;
    rl_completion_suppress_append = 1;
    lua_pushcfunction(reader, call_completer);
    lua_pushvalue(reader, COMPLETER_INDEX);
    bool has_names = lua_pcall(reader, 1, 1, 0) == LUA_OK && lua_istable(reader, -1);
    char **matches = has_names ? rl_completion_matches(word, next_name) : NULL;
    lua_pop(reader, 1);
    return matches;
}

/* Tab indents at the start of a line, and when more input is waiting, which means a paste. */
static int on_tab(int count, int key) {
    int start = rl_point;
    while (start > 0 && strchr(" \t", rl_line_buffer[start - 1]))
        start--;
    bool follows_space = start < rl_point && !is_shell_command();
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (start == 0 || rl_line_buffer[start - 1] == '\n' ||
        (follows_space && poll(&input, 1, 0) > 0))
        return rl_insert(count, key);
    return rl_complete(count, key);
}

static void on_line(char *line) {
    finished_line = line;
    is_finished = true;
    rl_callback_handler_remove();
}

/* Waits for a key or a signal. Signals are blocked between the test and the wait, or one that came
 * just then would go unseen until the next key. */
static bool wait_for_key(void) {
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    bool has_key = !rl_pending_signal() && !bind_pending_signal() &&
                   (ppoll(&input, 1, NULL, &usual) > 0 || errno != EINTR);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return has_key;
}

static void set_up_readline(void) {
    rl_readline_name = "sgbl";
    rl_outstream = isatty(STDOUT_FILENO) ? stdout : stderr;
    rl_persistent_signal_handlers = 1; /* so that Ctrl-Z and resizing work while we wait */
    rl_change_environment = 0;
    rl_attempted_completion_function = complete;
    rl_completion_word_break_hook = word_breaks;
    rl_completer_quote_characters = "\"'";
    rl_variable_bind("show-all-if-ambiguous", "on");
    rl_bind_key('\t', on_tab);
}

/* read(prompt, completer) returns what was typed, false after Ctrl-C, or nil when it is time to
 * leave. The completer takes the text before the cursor and returns names for its last word. */
static int editor_read(lua_State *L) {
    const char *prompt = bind_check_string(L, 1);
    luaL_checktype(L, COMPLETER_INDEX, LUA_TFUNCTION);
    if (reader)
        bind_error(L, "a line is already being read");
    if (!rl_attempted_completion_function)
        set_up_readline();
    free(finished_line); /* left over if pushing it failed */
    finished_line = NULL;
    is_finished = false;
    reader = L;

    (void)fflush(stdout);
    clearerr(stdout); /* a write that Ctrl-C cut short is no failure of the session */
    bind_dismiss_interrupt();
    rl_callback_handler_install(prompt, on_line);
    while (!is_finished && !bind_pending_signal()) {
        if (wait_for_key())
            rl_callback_read_char();
        rl_check_signals();
    }
    reader = NULL;
    if (!is_finished) {
        rl_free_line_state();
        rl_callback_sigcleanup();
        rl_callback_handler_remove();
        (void)fputc('\n', rl_outstream);
    }

    bind_dismiss_interrupt();
    if (is_finished || bind_pending_signal())
        lua_pushstring(L, bind_pending_signal() ? NULL : finished_line);
    else
        lua_pushboolean(L, false);
    free(finished_line);
    finished_line = NULL;
    return 1;
}

/* A history that cannot be read or written is no reason to refuse a prompt. */
static int editor_load_history(lua_State *L) {
    const char *path = bind_check_string(L, 1);
    /* Time stamps mark where an entry starts, so that one of several lines comes back whole. */
    history_write_timestamps = 1;
    history_comment_char = '#';
    history_multiline_entries = 1;
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0)
        close(file);
    history_truncate_file(path, HISTORY_LINES);
    read_history(path);
    return 0;
}

/* remember(entry, path or nil) appends at once, so that a crash or a second prompt loses nothing.
 */
static int editor_remember(lua_State *L) {
    const char *entry = bind_check_string(L, 1);
    const char *path = lua_isnoneornil(L, 2) ? NULL : bind_check_string(L, 2);
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (last && strcmp(last->line, entry) == 0)
        return 0;
    add_history(entry);
    if (path)
        append_history(1, path);
    return 0;
}

int cli_open_editor(lua_State *L) {
    static const luaL_Reg functions[] = {{"read", editor_read},
                                         {"load_history", editor_load_history},
                                         {"remember", editor_remember},
                                         {NULL, NULL}};
    lua_newtable(L);
    bind_set_functions(L, "editor.", functions);
    return 1;
}
