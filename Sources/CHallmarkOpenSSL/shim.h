// Swift cannot call C macros or variadic functions, so those that we need get plain wrappers.
#pragma once

#include <openssl/cms.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#if OPENSSL_VERSION_MAJOR < 3
#error "Hallmark needs OpenSSL 3 or later."
#endif

static inline void hallmark_free(void *memory) { OPENSSL_free(memory); }

static inline EVP_PKEY *hallmark_generate_ec_key(const char *curve) { return EVP_EC_gen(curve); }

static inline STACK_OF(X509) *hallmark_certificates_new(void) { return sk_X509_new_null(); }
static inline int hallmark_certificates_push(STACK_OF(X509) *list, X509 *item) { return sk_X509_push(list, item); }
static inline int hallmark_certificates_count(STACK_OF(X509) *list) { return sk_X509_num(list); }
static inline X509 *hallmark_certificates_at(STACK_OF(X509) *list, int index) { return sk_X509_value(list, index); }
static inline void hallmark_certificates_free(STACK_OF(X509) *list) { sk_X509_free(list); }

static inline int hallmark_signer_count(CMS_ContentInfo *message) {
    return sk_CMS_SignerInfo_num(CMS_get0_SignerInfos(message));
}
static inline CMS_SignerInfo *hallmark_first_signer(CMS_ContentInfo *message) {
    return sk_CMS_SignerInfo_value(CMS_get0_SignerInfos(message), 0);
}
