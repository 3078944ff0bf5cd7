package io.gyre.http.internal.http2;

import java.util.List;

/** Why a stream or a connection ends (RFC 9113, 7), in the order of their numbers. */
@SuppressWarnings("EnumOrdinal")
public enum ErrorCode {
    NO_ERROR,
    PROTOCOL_ERROR,
    INTERNAL_ERROR,
    FLOW_CONTROL_ERROR,
    SETTINGS_TIMEOUT,
    STREAM_CLOSED,
    FRAME_SIZE_ERROR,
    REFUSED_STREAM,
    CANCEL,
    COMPRESSION_ERROR,
    CONNECT_ERROR,
    ENHANCE_YOUR_CALM,
    INADEQUATE_SECURITY,
    HTTP_1_1_REQUIRED;

    private static final List<ErrorCode> ALL = List.of(values());

    public static ErrorCode of(int number) {
        return number >= 0 && number < ALL.size() ? ALL.get(number) : INTERNAL_ERROR;
    }

    int number() {
        return ordinal();
    }
}
