// A PKCS#11 library that passes each call to the library in $SLOW_HSM_MODULE, and makes each signature 20 ms slower.
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "../Sources/CHallmarkPKCS11/shim.h"

static pkcs11_functions *real;
static pkcs11_functions slowed;

static pkcs11_result slow_sign(
    pkcs11_number session, const unsigned char *data, pkcs11_number length, unsigned char *signature,
    pkcs11_number *signature_length) {
    usleep(20000);
    return real->C_Sign(session, data, length, signature, signature_length);
}

pkcs11_result C_GetFunctionList(pkcs11_functions **list) {
    pkcs11_result (*get_list)(pkcs11_functions **) = dlsym(dlopen(getenv("SLOW_HSM_MODULE"), RTLD_NOW), "C_GetFunctionList");
    pkcs11_result result = get_list(&real);
    slowed = *real;
    slowed.C_Sign = slow_sign;
    *list = &slowed;
    return result;
}
