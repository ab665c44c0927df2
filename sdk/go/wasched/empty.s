// With an assembly file in the package, Go accepts functions without bodies on every platform, so editors work.
