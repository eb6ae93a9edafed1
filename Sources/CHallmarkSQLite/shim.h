// SQLITE_TRANSIENT is a macro that Swift cannot see, so the calls that need it get plain wrappers.
#pragma once

#include <sqlite3.h>

static inline int hallmark_bind_text(sqlite3_stmt *statement, int index, const char *text, sqlite3_uint64 length) {
    return sqlite3_bind_text64(statement, index, text, length, SQLITE_TRANSIENT, SQLITE_UTF8);
}

// A null pointer would bind NULL rather than an empty blob.
static inline int hallmark_bind_blob(sqlite3_stmt *statement, int index, const void *bytes, sqlite3_uint64 length) {
    return sqlite3_bind_blob64(statement, index, length ? bytes : "", length, SQLITE_TRANSIENT);
}
