"""The classes of CDKTF, or the same ones of cdktn. No other module imports either."""

from typing import TYPE_CHECKING

from .engine import library

if TYPE_CHECKING:
    from cdktf import (
        Annotations,
        App,
        Aspects,
        DataTerraformRemoteState,
        DefaultTokenResolver,
        Fn,
        IAnyProducer,
        IListProducer,
        ITerraformDependable,
        Lazy,
        NamedRemoteWorkspace,
        StringConcat,
        TerraformBackend,
        TerraformDataSource,
        TerraformElement,
        TerraformModule,
        TerraformOutput,
        TerraformProvider,
        TerraformRemoteState,
        TerraformResource,
        TerraformStack,
        TerraformVariable,
        Testing,
        Token,
        Tokenization,
    )

__all__ = [
    "Annotations",
    "App",
    "Aspects",
    "DataTerraformRemoteState",
    "DefaultTokenResolver",
    "Fn",
    "IAnyProducer",
    "IListProducer",
    "ITerraformDependable",
    "Lazy",
    "NamedRemoteWorkspace",
    "StringConcat",
    "TerraformBackend",
    "TerraformDataSource",
    "TerraformElement",
    "TerraformModule",
    "TerraformOutput",
    "TerraformProvider",
    "TerraformRemoteState",
    "TerraformResource",
    "TerraformStack",
    "TerraformVariable",
    "Testing",
    "Token",
    "Tokenization",
]

_library = library()
globals().update({name: getattr(_library, name) for name in __all__})

HAS_BINDINGS = _library.__name__ == "cdktf"
"""No typed bindings of the OpenStack provider are published for cdktn."""
