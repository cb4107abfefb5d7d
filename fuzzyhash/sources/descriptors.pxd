# The C library's calls for reading a file, under one spelling for every system.

cdef extern from * nogil:
    """
    #include <fcntl.h>
    #ifdef _WIN32
    #include <io.h>
    #define READ_FLAGS (O_RDONLY | O_BINARY | O_NOINHERIT)
    #else
    #include <unistd.h>
    #define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_CLOEXEC)
    #endif
    """
    int READ_FLAGS
    int open_descriptor "open"(const char *path, int flags)
    Py_ssize_t read_descriptor "read"(int descriptor, char *buffer, size_t size)
    int close_descriptor "close"(int descriptor)

cdef extern from "Python.h":
    bytes PyUnicode_EncodeFSDefault(object path)
