// The part of PKCS#11 2.40 that signing needs. The library is loaded at run time, so the build needs no header of its.
#pragma once

typedef unsigned long pkcs11_number;
typedef pkcs11_number pkcs11_result;

typedef struct {
    pkcs11_number type;
    void *value;
    pkcs11_number length;
} pkcs11_attribute;

typedef struct {
    pkcs11_number type;
    void *parameter;
    pkcs11_number length;
} pkcs11_mechanism;

typedef struct {
    void *mutex_functions[4];
    pkcs11_number flags;
    void *reserved;
} pkcs11_options;

typedef struct {
    unsigned char label[32];
    unsigned char maker_model_and_serial[64];
    pkcs11_number flags;
    pkcs11_number limits[10];
    unsigned char versions_and_time[20];
} pkcs11_token_info;

// The standard fixes the order. The arrays stand for the functions that Hallmark does not call.
typedef struct {
    unsigned char version[2];
    pkcs11_result (*C_Initialize)(pkcs11_options *options);
    pkcs11_result (*C_Finalize)(void *reserved);
    void *get_info_to_get_function_list[2];
    pkcs11_result (*C_GetSlotList)(unsigned char with_token, pkcs11_number *slots, pkcs11_number *count);
    void *get_slot_info;
    pkcs11_result (*C_GetTokenInfo)(pkcs11_number slot, pkcs11_token_info *info);
    void *get_mechanism_list_to_set_pin[5];
    pkcs11_result (*C_OpenSession)(
        pkcs11_number slot, pkcs11_number flags, void *application, void *notify, pkcs11_number *session);
    void *close_session_to_set_operation_state[5];
    pkcs11_result (*C_Login)(pkcs11_number session, pkcs11_number user, const char *pin, pkcs11_number length);
    void *logout_to_get_object_size[5];
    pkcs11_result (*C_GetAttributeValue)(
        pkcs11_number session, pkcs11_number object, pkcs11_attribute *attributes, pkcs11_number count);
    void *set_attribute_value;
    pkcs11_result (*C_FindObjectsInit)(pkcs11_number session, pkcs11_attribute *attributes, pkcs11_number count);
    pkcs11_result (*C_FindObjects)(
        pkcs11_number session, pkcs11_number *objects, pkcs11_number limit, pkcs11_number *count);
    pkcs11_result (*C_FindObjectsFinal)(pkcs11_number session);
    void *encrypt_init_to_digest_final[13];
    pkcs11_result (*C_SignInit)(pkcs11_number session, pkcs11_mechanism *mechanism, pkcs11_number key);
    pkcs11_result (*C_Sign)(
        pkcs11_number session, const unsigned char *data, pkcs11_number length, unsigned char *signature,
        pkcs11_number *signature_length);
} pkcs11_functions;

enum : pkcs11_number {
    CKF_OS_LOCKING_OK = 0x2,
    CKF_SERIAL_SESSION = 0x4,
    CKF_USER_PIN_FINAL_TRY = 0x20000,
    CKU_USER = 1,
    CKO_PUBLIC_KEY = 2,
    CKO_PRIVATE_KEY = 3,
    CKA_CLASS = 0x0,
    CKA_LABEL = 0x3,
    CKA_EXTRACTABLE = 0x162,
    CKA_EC_POINT = 0x181,
    CKM_ECDSA = 0x1041,
    CKR_OK = 0x0,
    CKR_PIN_INCORRECT = 0xa0,
    CKR_PIN_LOCKED = 0xa4,
    CKR_USER_ALREADY_LOGGED_IN = 0x100,
    CKR_CRYPTOKI_ALREADY_INITIALIZED = 0x191,
};
