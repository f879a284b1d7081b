//! NIfTI's statement of what the values are.

use std::fmt;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Intent {
    pub code: i32,
    /// Such as a statistic's degrees of freedom.
    pub parameters: [f64; 3],
    pub name: Option<String>,
}

impl Intent {
    /// Components in RAS. ITK turns these into LPS, and takes those of any other vector as they are.
    pub const DISPLACEMENT: i32 = 1006;
    pub const VECTOR: i32 = 1007;

    /// Whether the channels together are one vector, matrix or colour.
    pub fn spans_channels(&self) -> bool {
        matches!(self.code, 1004..=1010 | 2003 | 2004) || self.follows_axes() || self.is_tied_to_grid()
    }

    pub fn points(&self) -> bool {
        matches!(self.code, 1004..=1008 | 1010) || self.follows_axes()
    }

    /// FSL's displacement field.
    pub(super) fn follows_axes(&self) -> bool {
        self.code == 2006
    }

    /// FSL's coefficients of splines and cosines, and CIFTI's tables.
    pub(super) fn is_tied_to_grid(&self) -> bool {
        matches!(self.code, 2007..=2009 | 2016 | 2017 | 3000..=3099)
    }
}

impl fmt::Display for Intent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.code {
            0 => return write!(f, "{:?}", self.name.as_deref().unwrap_or_default()),
            2 => "correlation",
            3 => "t statistic",
            4 => "F statistic",
            5 => "z score",
            22 => "p value",
            1001 => "estimate",
            1002 | 1003 => "labels",
            1004 => "matrix",
            1005 => "symmetric matrix",
            Self::DISPLACEMENT => "displacement in RAS",
            Self::VECTOR => "vector",
            2006 => "FSL's displacement",
            code => return write!(f, "code {code}"),
        })
    }
}
