package install

import (
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/skillpm/skillpm/internal/diag"
	"github.com/skillpm/skillpm/pkg/skill"
)

// WriteFile plans to replace a file that the caller read as old, which is nil
// if there was none. It refuses if the file has changed since. With data nil,
// the file is removed. With backup, the old one is kept.
func (p *Plan) WriteFile(name string, old, data []byte, backup bool) error {
	place, current, err := p.readText(name)
	if err != nil {
		return err
	}
	if !bytes.Equal(current, old) {
		return errChanged(p.disk.Show(name))
	}
	return p.writeText(place, old, data, backup)
}

// readText returns nil data for a file that is not there.
func (p *Plan) readText(name string) (place string, data []byte, err error) {
	if place, err = p.disk.resolve(name); err != nil {
		return "", nil, err
	}
	data, err = p.disk.read(place)
	if errors.Is(err, fs.ErrNotExist) {
		return place, nil, nil
	}
	return place, data, err
}

func (p *Plan) writeText(place string, old, data []byte, backup bool) error {
	if bytes.Equal(old, data) && (old == nil) == (data == nil) {
		return nil
	}
	if slices.ContainsFunc(p.ops, func(o *op) bool { return o.Place == place || isBelow(place, o.Place) || isBelow(o.Place, place) }) {
		return diag.New(diag.Occupied, "%s would be written for two purposes", p.disk.showPlace(place)).WithHint("check the paths in skills.json")
	}
	o := putOp(place)
	o.file = skill.NewFile("", data, false)
	if old != nil {
		found, err := p.disk.scan(place)
		if err != nil {
			return err
		}
		if found.info == nil {
			return errChanged(p.disk.showPlace(place))
		}
		o.Verb, o.Before, o.backup = swap, found.stamp(), backup
		o.mode, o.previous = found.info.Mode().Perm(), old
	}
	if data == nil {
		o.Verb = evict
	}
	p.add(o)
	return nil
}

// generate plans a generated file, which is current if it differs from text
// in line ends at most. Empty text is no file.
func (p *Plan) generate(name, place string, old []byte, text string, backup bool) error {
	switch {
	case strings.ReplaceAll(string(old), "\r\n", "\n") == strings.ReplaceAll(text, "\r\n", "\n"):
		return nil
	case old == nil:
		p.drift(Missing, name)
	default:
		p.drift(Stale, name)
	}
	if text == "" {
		return p.writeText(place, old, nil, backup)
	}
	return p.writeText(place, old, []byte(text), backup)
}

func (p *Plan) block(name string, c comment, body string) error {
	place, old, err := p.readText(name)
	if err != nil {
		return err
	}
	if bytes.IndexByte(old, 0) >= 0 {
		return diag.New(diag.BrokenMarkers, "cannot keep a block in %s: it is not UTF-8 text", p.disk.Show(name)).WithHint("save it as UTF-8")
	}
	text, err := c.splice(string(old), body)
	if err != nil {
		return diag.New(diag.BrokenMarkers, "cannot keep a block in %s: %w", p.disk.Show(name), err).
			WithHint("leave one line `%s` and, after it, one line `%s`, or neither", c.begin(), c.end())
	}
	return p.generate(name, place, old, text, false)
}
