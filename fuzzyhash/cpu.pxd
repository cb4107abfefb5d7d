cdef extern from *:
    """
    #ifndef FH_LEVELS  /* from setup.py */
      #define FH_LEVELS
    #endif
    static const char *fh_level(int number) {
        const char *names[] = {FH_LEVELS NULL};
        return names[number];
    }
    """
    const char *level_if_runnable "fh_level"(int number)  # else "", and NULL after the last
