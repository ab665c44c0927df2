module example.com/probe

go 1.26

require wasched v0.1.0

replace wasched => ../../../../../sdk/go/wasched
