//! Who may do what in Google Cloud: pure functions over its API objects.
