#include "io/csv/places.h"

#include <string.h>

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

/* Lists of countries have a few codes of their own, while half of America's states have one. */
bool sgbl_are_places(sgbl_texts texts) {
    size_t places = sgbl_count_places(texts);
    return places > 0 && places * 10 >= texts.count * 9;
}
