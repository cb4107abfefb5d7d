# The C library's calls for reading a file, under one spelling for every system.

cdef extern from * nogil:
    """
    #include <fcntl.h>
    #ifdef _WIN32
    #include <io.h>
    #define READ_FLAGS (O_RDONLY | O_BINARY | O_NOINHERIT)
    static int pread(int file, char *buffer, size_t size, long long offset) {
        long long before = _telli64(file);
        int got = _lseeki64(file, offset, SEEK_SET) < 0 ? -1 : _read(file, buffer, (unsigned)size);
        _lseeki64(file, before, SEEK_SET);
        return got;
    }
    #else
    #include <unistd.h>
    #define READ_FLAGS (O_RDONLY | O_NONBLOCK | O_CLOEXEC)
    #endif
    """
    int READ_FLAGS
    int open_descriptor "open"(const char *path, int flags)
    Py_ssize_t read_descriptor "read"(int descriptor, char *buffer, size_t size)
    Py_ssize_t pread(int descriptor, char *buffer, size_t size, long long offset)
    int close_descriptor "close"(int descriptor)

cdef extern from "Python.h":
    bytes PyUnicode_EncodeFSDefault(object path)
