#include "io/csv/places.h"

#include <string.h>

#include "core/c_locale.h"

/* The two-letter codes of ISO 3166-1: for each first letter, the second ones. */
static const char *const countries[] = {"DEFGILMOQRSTUWXZ",
                                        "ABDEFGHIJLMNOQRSTVWYZ",
                                        "ACDFGHIKLMNORUVWXYZ",
                                        "EJKMOZ",
                                        "CEGHRST",
                                        "IJKMOR",
                                        "ABDEFGHILMNPQRSTUWY",
                                        "KMNRTU",
                                        "DELMNOQRST",
                                        "EMOP",
                                        "EGHIMNPRWYZ",
                                        "ABCIKRSTUVY",
                                        "ACDEFGHKLMNOPQRSTUVWXYZ",
                                        "ACEFGILOPRUZ",
                                        "M",
                                        "AEFGHKLMNRSTWY",
                                        "A",
                                        "EOSUW",
                                        "ABCDEGHIJKLMNORSTVXYZ",
                                        "CDFGHJKLMNORTVWZ",
                                        "AGMSYZ",
                                        "ACEGINU",
                                        "FS",
                                        "",
                                        "ET",
                                        "AMW"};

static const char *const regions[] = {"UK",   "XK",   "EU",    "AN",  "OC",  "EUR",  "OCE", "ASIA",
                                      "APAC", "EMEA", "LATAM", "LAC", "MEA", "MENA", "ROW"};

static bool is_place(const char *text) {
    for (size_t i = 0; i < sizeof regions / sizeof *regions; i++)
        if (strcmp(text, regions[i]) == 0)
            return true;
    return *text >= 'A' && *text <= 'Z' && strlen(text) == 2 &&
           strchr(countries[*text - 'A'], text[1]) && strcmp(text, "NA") != 0;
}

/* Such codes more often stand for genotypes, for answers and for times of day. */
static bool has_other_meaning(const char *code) {
    return strspn(code, "ACGT") == 2 || strcmp(code, "NO") == 0 || strcmp(code, "AM") == 0 ||
           strcmp(code, "PM") == 0;
}

size_t sgbl_count_places(sgbl_texts texts) {
    size_t places = 0, doubtful = 0;
    for (size_t i = 0; i < texts.count; i++) {
        bool is_one = is_place(texts.items[i]);
        places += is_one;
        doubtful += is_one && has_other_meaning(texts.items[i]);
    }
    return places > doubtful ? places : 0;
}

static bool are_states(sgbl_texts texts) {
    /* Only those whose codes are also a country's. */
    static const char states[] =
        "AL AR AS AZ CA CO DE GA GU ID IL IN KY LA MA MD ME MN MO MP MS MT "
        "NC NE PA PR SC SD TN VA VI";
    for (size_t i = 0; i < texts.count; i++)
        if (is_place(texts.items[i]) && !strstr(states, texts.items[i]))
            return false;
    return true;
}

static bool mentions(const char *name, const char *const *words) {
    for (; *name; name++)
        for (const char *const *word = words; *word; word++)
            if (strncasecmp_l(name, *word, strlen(*word), sgbl_c_locale()) == 0)
                return true;
    return false;
}

/* Lists of countries have a few codes of their own, while half of America's states have one. */
sgbl_choice sgbl_judge_places(const char *name, sgbl_texts texts) {
    enum { FEWEST_STATES = 3 };
    static const char *const parts[] = {"state", "province", "canton", NULL};
    static const char *const wholes[] = {"country", "nation", "land", "iso", "continent", NULL};
    size_t places = sgbl_count_places(texts);
    if (places == 0 || places * 10 < texts.count * 9)
        return SGBL_NO;
    if (mentions(name, wholes))
        return SGBL_YES;
    if (mentions(name, parts))
        return SGBL_NO;
    if (!are_states(texts))
        return SGBL_YES;
    return places >= FEWEST_STATES ? SGBL_NO : SGBL_DETECT;
}
