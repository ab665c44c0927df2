package wasched

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Export makes P this component's plugin, at the points listed. Call it once, from an init function:
//
//	func init() { wasched.Export(New, wasched.Filter, wasched.Score) }
//
// An error from the constructor keeps the plugin from loading. If P has a method Close(), that is the last call to an
// instance which is swapped out or shut down.
func Export[P any](constructor func(Args) (P, error), points ...func(P) Point) {
	construct = func(args Args) (any, error) {
		built, err := constructor(args)
		for _, point := range points {
			exported = append(exported, point(built))
		}
		return built, err
	}
}

var (
	construct func(Args) (any, error)
	// Keeps the marks in the module.
	exported []Point
)

// Args is the JSON object that the profile's pluginConfig gives the plugin.
type Args []byte

// Decode fills a struct from the arguments. Fields that they leave out keep their values, so set defaults first. An
// argument that has no field is an error.
func (a Args) Decode(into any) error {
	decoder := json.NewDecoder(strings.NewReader(string(a)))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: expected %s, found %s", wrong.Field, wrong.Type, wrong.Value)
	}
	return errors.New(strings.Replace(err.Error(), "json: unknown field", "unknown argument", 1))
}

// Point is an extension point, as [Export] takes it.
//
// Go cannot export a function on a condition, so the module has every point's. The linker keeps the mark of a point
// only if the plugin names it, and `wasched plugin build` gives the component the points whose marks it finds.
type Point struct{ mark string }

// PreEnqueue exports a [PreEnqueuePlugin].
func PreEnqueue[P PreEnqueuePlugin](P) Point { return Point{"<wasched:export pre-enqueue>"} }

// QueueSort exports a [QueueSortPlugin].
func QueueSort[P QueueSortPlugin](P) Point { return Point{"<wasched:export queue-sort>"} }

// QueueingHints exports a [QueueingHintsPlugin].
func QueueingHints[P QueueingHintsPlugin](P) Point { return Point{"<wasched:export queueing-hints>"} }

// PreFilter exports a [PreFilterPlugin].
func PreFilter[P PreFilterPlugin](P) Point { return Point{"<wasched:export pre-filter>"} }

// PreFilterExtensions exports a [PreFilterExtensionsPlugin].
func PreFilterExtensions[P PreFilterExtensionsPlugin](P) Point {
	return Point{"<wasched:export pre-filter-extensions>"}
}

// Filter exports a [FilterPlugin].
func Filter[P FilterPlugin](P) Point { return Point{"<wasched:export filter>"} }

// PostFilter exports a [PostFilterPlugin].
func PostFilter[P PostFilterPlugin](P) Point { return Point{"<wasched:export post-filter>"} }

// PreScore exports a [PreScorePlugin].
func PreScore[P PreScorePlugin](P) Point { return Point{"<wasched:export pre-score>"} }

// Score exports a [ScorePlugin].
func Score[P ScorePlugin](P) Point { return Point{"<wasched:export score>"} }

// NormalizeScore exports a [NormalizeScorePlugin].
func NormalizeScore[P NormalizeScorePlugin](P) Point {
	return Point{"<wasched:export normalize-score>"}
}

// Reserve exports a [ReservePlugin].
func Reserve[P ReservePlugin](P) Point { return Point{"<wasched:export reserve>"} }

// Permit exports a [PermitPlugin].
func Permit[P PermitPlugin](P) Point { return Point{"<wasched:export permit>"} }

// PreBind exports a [PreBindPlugin].
func PreBind[P PreBindPlugin](P) Point { return Point{"<wasched:export pre-bind>"} }

// Bind exports a [BindPlugin].
func Bind[P BindPlugin](P) Point { return Point{"<wasched:export bind>"} }

// PostBind exports a [PostBindPlugin].
func PostBind[P PostBindPlugin](P) Point { return Point{"<wasched:export post-bind>"} }
