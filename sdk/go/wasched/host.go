package wasched

import (
	"fmt"
	"time"

	"wasched/internal/abi"
)

// PluginName returns the name under which this plugin was enabled.
func PluginName() string { return ask0(hostPluginName).Text() }

// ProfileName returns the schedulerName of the profile that this instance serves.
func ProfileName() string { return ask0(hostProfileName).Text() }

// Now returns the time, to the millisecond. In a simulation it is virtual, and stands still during a call.
func Now() time.Time { return time.UnixMilli(hostNow()).UTC() }

// Random returns a random number, not fit for secrets. In a simulation it follows from the seed.
func Random() uint64 { return hostRandom() }

// Debugf logs a detail that is hidden by default.
func Debugf(format string, args ...any) { logf(levelDebug, format, args...) }

// Infof logs something of note.
func Infof(format string, args ...any) { logf(levelInfo, format, args...) }

// Warningf logs something that may need attention.
func Warningf(format string, args ...any) { logf(levelWarning, format, args...) }

// Errorf logs a failure.
func Errorf(format string, args ...any) { logf(levelError, format, args...) }

type level uint32

const (
	levelDebug level = iota
	levelInfo
	levelWarning
	levelError
)

func logf(at level, format string, args ...any) { hostLog(at, abi.Valid(fmt.Sprintf(format, args...))) }

//go:wasmimport wasched:scheduler/host@0.1.0 plugin-name
func hostPluginName(*abi.String)

//go:wasmimport wasched:scheduler/host@0.1.0 profile-name
func hostProfileName(*abi.String)

//go:wasmimport wasched:scheduler/host@0.1.0 now
func hostNow() int64

//go:wasmimport wasched:scheduler/host@0.1.0 random
func hostRandom() uint64

//go:wasmimport wasched:scheduler/host@0.1.0 log
func hostLog(level, string)
