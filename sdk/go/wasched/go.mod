module wasched

go 1.26
