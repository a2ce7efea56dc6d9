package sbom

// These types are the part of CycloneDX 1.6 that a lock can fill.

// A Document is a CycloneDX bill of materials.
type Document struct {
	Schema       string       `json:"$schema"`
	Format       string       `json:"bomFormat"`
	SpecVersion  string       `json:"specVersion"`
	SerialNumber string       `json:"serialNumber"`
	Version      int          `json:"version"`
	Metadata     metadata     `json:"metadata"`
	Components   []component  `json:"components"`
	Dependencies []dependency `json:"dependencies"`
}

type metadata struct {
	Tools struct {
		Components []component `json:"components"`
	} `json:"tools"`
	Component component `json:"component"`
}

type componentType string

const (
	application componentType = "application"
	library     componentType = "library"
	data        componentType = "data"
)

type component struct {
	Ref        string          `json:"bom-ref,omitempty"`
	Type       componentType   `json:"type"`
	Name       string          `json:"name"`
	Version    string          `json:"version,omitempty"`
	PURL       string          `json:"purl,omitempty"`
	Hashes     []hash          `json:"hashes,omitempty"`
	Licenses   []licenseChoice `json:"licenses,omitempty"`
	References []reference     `json:"externalReferences,omitempty"`
	Pedigree   *pedigree       `json:"pedigree,omitempty"`
	Properties []property      `json:"properties,omitempty"`
}

type hash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

// A licenseChoice has one of its fields.
type licenseChoice struct {
	License    *licenseID `json:"license,omitempty"`
	Expression string     `json:"expression,omitempty"`
}

type licenseID struct {
	ID string `json:"id"`
}

type reference struct {
	Type string `json:"type"`
	URL  string `json:"url"`
}

type pedigree struct {
	Patches []patch `json:"patches"`
}

type patch struct {
	Type string `json:"type"`
	Diff struct {
		URL string `json:"url"`
	} `json:"diff"`
}

type property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type dependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn"`
}
