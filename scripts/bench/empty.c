// What preloading costs by itself.
