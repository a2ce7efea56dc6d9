package manifest

import "errors"

// A Plugin is an entry of a marketplace. A skill that has one follows the commit
// that the marketplace pins for the skill's repository.
type Plugin struct {
	Name        string
	Marketplace string // a [Source], with any range or ref but no path
}

// checkPlugin refuses a plugin that is incomplete, or that conflicts with the rest of s.
func (s Source) checkPlugin() error {
	switch {
	case s.Plugin == Plugin{}:
		return nil
	case s.Plugin.Name == "" || s.Plugin.Marketplace == "":
		return errors.New(`"plugin" and "marketplace" go together`)
	case s.Version+s.Ref+s.Page != "":
		return errors.New("the marketplace chooses the commit of a plugin, so it cannot have a version or a ref")
	case s.Location.IsLocal():
		return errors.New(`the "source" of a plugin must be a repository's address`)
	}
	m, err := ParseSource(s.Plugin.Marketplace)
	if err == nil && m.Path+m.Skill+m.Page != "" {
		err = errors.New(`"marketplace" must be a whole repository or folder`)
	}
	return err
}
