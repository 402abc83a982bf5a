/* Plain text with one document a line. The C library's C.UTF-8 locale decodes it and knows the
 * letters, whatever the user's locale is. */
#include <jansson.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "core/grow.h"
#include "io/documents.h"

typedef struct {
    char *text;
    size_t documents, last_line;
} word_record;

struct sgbl_vocabulary {
    wctype_t combining;
    json_t *numbers; /* by word: Jansson's object is the hash table at hand */
    word_record *words;
    size_t count, capacity;
};

typedef struct {
    char bytes[SGBL_MAX_WORD_BYTES + MB_LEN_MAX + 1];
    size_t length; /* past the limit, the bytes are only the word's start */
} token;

static locale_t utf8_locale;

/* Once only: glibc remembers a failure to load it, even one for lack of memory. */
static void load_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

sgbl_status sgbl_vocabulary_new(sgbl_vocabulary **out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_locale);
    *out = NULL;
    if (!utf8_locale)
        return sgbl_fail(SGBL_EIO, "reading text needs the locale C.UTF-8, but it is missing or "
                                   "the process ran out of memory");
    sgbl_vocabulary *self = calloc(1, sizeof *self);
    if (self)
        self->numbers = json_object();
    if (!self || !self->numbers) {
        free(self);
        return sgbl_out_of_memory();
    }
    self->combining = wctype_l("combining", utf8_locale);
    *out = self;
    return SGBL_OK;
}

void sgbl_vocabulary_free(sgbl_vocabulary *vocabulary) {
    if (!vocabulary)
        return;
    json_decref(vocabulary->numbers);
    for (size_t number = 0; number < vocabulary->count; number++)
        free(vocabulary->words[number].text);
    free(vocabulary->words);
    free(vocabulary);
}

size_t sgbl_vocabulary_size(const sgbl_vocabulary *vocabulary) {
    return vocabulary->count;
}

const char *sgbl_vocabulary_word(const sgbl_vocabulary *vocabulary, size_t number) {
    return vocabulary->words[number].text;
}

size_t sgbl_vocabulary_documents(const sgbl_vocabulary *vocabulary, size_t number) {
    return vocabulary->words[number].documents;
}

/* Takes the next word off *text; its length is 0 at the end. False if the text is not UTF-8. */
static bool next_token(const sgbl_vocabulary *vocabulary, const char **text, token *out) {
    locale_t previous = uselocale(utf8_locale);
    bool is_valid = true;
    for (out->length = 0; **text != '\0' && is_valid;) {
        mbstate_t state = {0};
        wchar_t letter = (unsigned char)**text;
        bool is_ascii = letter < 0x80;
        size_t size = is_ascii ? 1 : mbrtowc(&letter, *text, strnlen(*text, MB_LEN_MAX), &state);
        is_valid = size <= MB_LEN_MAX;
        if (!is_valid)
            break;
        *text += size;
        bool is_mark = !is_ascii && out->length > 0 && iswctype(letter, vocabulary->combining);
        if (!is_mark && !iswalnum(letter)) {
            if (out->length > 0)
                break;
        } else if (out->length <= SGBL_MAX_WORD_BYTES && is_ascii) {
            out->bytes[out->length++] = (char)towlower(letter);
        } else if (out->length <= SGBL_MAX_WORD_BYTES) {
            size = wcrtomb(out->bytes + out->length, (wchar_t)towlower(letter), &state);
            is_valid = size <= MB_LEN_MAX;
            out->length += is_valid ? size : 0;
        }
    }
    out->bytes[out->length] = '\0';
    uselocale(previous);
    return is_valid;
}

static sgbl_status not_utf8(const sgbl_input *input) {
    return sgbl_bad_line(input, "the text is not UTF-8; convert it with iconv");
}

/* The word's number, or SIZE_MAX. */
static size_t find(const sgbl_vocabulary *vocabulary, const token *word) {
    const json_t *number = json_object_getn(vocabulary->numbers, word->bytes, word->length);
    return number ? (size_t)json_integer_value(number) : SIZE_MAX;
}

/* Text finds the word by `key`, unless that is NULL. */
static sgbl_status append(sgbl_vocabulary *self, const char *word, const token *key) {
    if (self->count == SGBL_MAX_DIMENSION)
        return sgbl_fail(SGBL_ETOOBIG, "a vocabulary has at most %zu words", SGBL_MAX_DIMENSION);
    sgbl_status status =
        sgbl_grow(&self->words, &self->capacity, self->count + 1, sizeof *self->words);
    if (status != SGBL_OK)
        return status;
    char *text = strdup(word);
    if (!text || (key && json_object_setn_new_nocheck(self->numbers, key->bytes, key->length,
                                                      json_integer((json_int_t)self->count)))) {
        free(text);
        return sgbl_out_of_memory();
    }
    self->words[self->count++] = (word_record){.text = text};
    return SGBL_OK;
}

sgbl_status sgbl_vocabulary_add(sgbl_vocabulary *vocabulary, const char *word) {
    /* An entry such as "new_york" must not stand for "new". */
    token key, second;
    const char *rest = word;
    bool is_one_word = next_token(vocabulary, &rest, &key) && key.length <= SGBL_MAX_WORD_BYTES &&
                       next_token(vocabulary, &rest, &second) && second.length == 0;
    return append(vocabulary, word,
                  is_one_word && find(vocabulary, &key) == SIZE_MAX ? &key : NULL);
}

static sgbl_status learn_line(sgbl_vocabulary *self, const sgbl_input *input, const char *line,
                              bool *has_words) {
    token word;
    while (next_token(self, &line, &word)) {
        if (word.length == 0)
            return SGBL_OK;
        if (word.length > SGBL_MAX_WORD_BYTES)
            continue;
        size_t number = find(self, &word);
        if (number == SIZE_MAX) {
            number = self->count;
            sgbl_status status = append(self, word.bytes, &word);
            if (status != SGBL_OK)
                return status;
        }
        self->words[number].documents += self->words[number].last_line != input->line;
        self->words[number].last_line = input->line;
        *has_words = true;
    }
    return not_utf8(input);
}

sgbl_status sgbl_vocabulary_learn(sgbl_vocabulary *vocabulary, sgbl_input *input,
                                  size_t *documents) {
    for (*documents = 0;;) {
        char *line;
        bool has_words = false;
        sgbl_status status = sgbl_input_line(input, &line);
        if (status == SGBL_OK && line)
            status = learn_line(vocabulary, input, line, &has_words);
        if (status != SGBL_OK || !line)
            return status;
        *documents += has_words;
    }
}

sgbl_status sgbl_text_line(sgbl_input *input, const char *line, size_t row,
                           const sgbl_vocabulary *vocabulary, sgbl_entries *entries,
                           double *unknown_tokens) {
    size_t first = entries->count;
    token word;
    while (next_token(vocabulary, &line, &word)) {
        if (word.length == 0) {
            sgbl_entries_merge(entries, first);
            return SGBL_OK;
        }
        size_t number = find(vocabulary, &word);
        *unknown_tokens += number == SIZE_MAX;
        sgbl_status status =
            number == SIZE_MAX ? SGBL_OK : sgbl_entries_add(entries, row, number, 1);
        if (status != SGBL_OK)
            return status;
    }
    return not_utf8(input);
}

sgbl_status sgbl_text_read(sgbl_input *input, const sgbl_vocabulary *vocabulary, sgbl_maker *maker,
                           double *unknown_tokens) {
    sgbl_entries entries = {0};
    sgbl_status status = SGBL_OK;
    size_t rows = 0;
    for (*unknown_tokens = 0; status == SGBL_OK; rows++) {
        char *line;
        status = sgbl_input_line(input, &line);
        if (status != SGBL_OK || !line)
            break;
        status = sgbl_text_line(input, line, rows, vocabulary, &entries, unknown_tokens);
    }
    if (status == SGBL_OK)
        status = sgbl_entries_make(&entries, input, rows, vocabulary->count, maker);
    free(entries.items);
    return status;
}
