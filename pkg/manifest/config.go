package manifest

import (
	"errors"
	"fmt"

	"github.com/skillpm/skillpm/pkg/internal/strictjson"
)

// A Config holds one user's settings, which apply to every project. Its file is
// read as strictly as a manifest.
type Config struct {
	Schema string `json:"$schema"`
	Search Search `json:"search" mistaken:"sources defaults find"`
}

// Search says which sources are searched for skills.
type Search struct {
	// Sources are in the grammar of [Source]. A path is relative to the file that has it.
	Sources  []string `json:"sources" mistaken:"from repositories repos registries"`
	Defaults bool     `json:"defaults"` // whether the well-known publishers are searched too
}

// DefaultSearch returns the settings of a file that has none.
func DefaultSearch() Search { return Search{Defaults: true} }

const maxSearchSources = 1000

// ParseConfig reads a user's settings. Each error names its line.
func ParseConfig(data []byte) (Config, error) {
	config := Config{Search: DefaultSearch()}
	doc, err := strictjson.Read(data)
	if err != nil {
		return config, err
	}
	if err := strictjson.Decode(doc, &doc.Root, "the file", &config); err != nil {
		return config, err
	}
	if err := config.Search.check(); err != nil {
		return config, doc.Errorf(strictjson.Member(&doc.Root, "search"), `"search": %w`, err)
	}
	return config, nil
}

func (s Search) check() error {
	if len(s.Sources) > maxSearchSources {
		return errors.New("it has more than 1,000 sources")
	}
	for i, text := range s.Sources {
		if _, err := ParseSource(text); err != nil {
			return fmt.Errorf("sources[%d]: %w", i, err)
		}
	}
	return nil
}
